"""Groups a small table."""

import pandas

print(pandas.read_csv("data/sales.csv").groupby("region")["amount"].sum().to_dict())
