"""Tables and charts, with no flag and no declaration."""

import contextlib
import io
import unittest
import warnings
from pathlib import Path

import imageio.v3 as imageio
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn
from matplotlib.ft2font import FT2Font

CSV = "id,kind,at,amount\n5000000001,a,2040-01-02 03:04:05,2000000000\n5000000002,a,1960-01-01 00:00:00,2000000000\n"


def table():
    return pd.read_csv(io.StringIO(CSV), parse_dates=["at"])


class Data(unittest.TestCase):
    def test_integers_have_64_bits(self):
        big = 2_000_000_000
        for found, expected in [
            (np.array([big, big]).sum(), 2 * big),
            (np.array([big, big], np.int32).cumsum()[-1], 2 * big),
            ((np.arange(100_000) ** 2)[-1], 99_999**2),
            (np.array([5e9]).astype(int)[0], 5 * 10**9),
            (np.full(2, big).dot(np.ones(2, int)), 2 * big),
            (np.prod([100_000, 100_000]), 10**10),
            (np.random.randint(2**40, 2**40 + 1), 2**40),
            (np.count_nonzero(np.ones(100_000)) * 100_000, 10**10),
            (np.histogram(np.ones(100_000), [0, 2])[0][0] ** 2, 10**10),
            (np.strings.str_len(["abc", "hello"]).tolist(), [3, 5]),
            (np.strings.find(np.array(["abc", "b"], "T"), "b").tolist(), [1, 0]),
            (table().groupby("kind").amount.sum()["a"], 2 * big),
            (table().id.astype(int).max(), 5_000_000_002),
            (table().merge(table(), on="id").set_index("id").amount_x[5_000_000_002], big),
            (table()["at"][0].timestamp(), 2_209_086_245),
            (pd.Series(["a"] * 70_000).value_counts().pow(2)["a"], 70_000**2),
            (pd.Series(["a"] * 70_000).groupby(lambda _: 0).size().pow(2)[0], 70_000**2),
        ]:
            self.assertEqual(found, expected)

    def test_a_table_with_a_new_column(self):
        wider = table()
        wider["more"] = [1, 2]
        self.assertEqual(wider[["id", "more"]].set_index("id").more.sum(), 3)
        self.assertEqual(pd.crosstab(wider.kind, wider.more).to_numpy().tolist(), [[1, 1]])

    def test_linear_algebra_and_files(self):
        matrix = np.array([[2.0, 1], [1, 3]])
        np.testing.assert_allclose(np.linalg.inv(matrix) @ matrix, np.eye(2), atol=1e-12)
        np.save("a.npy", matrix)
        np.testing.assert_array_equal(np.load("a.npy"), matrix)

    def test_pandas_gets_what_it_imports_on_demand(self):
        table().to_excel("a.xlsx", index=False)
        pd.testing.assert_frame_equal(pd.read_excel("a.xlsx"), table())
        self.assertIn("| 5000000001 |", table().to_markdown())
        self.assertEqual(pd.Timestamp("2026-07-01 12:00", tz="UTC").tz_convert("Asia/Shanghai").hour, 20)

    def test_a_chart_has_its_bars_and_its_chinese_title(self):
        seaborn.set_theme(style="white")
        seaborn.barplot(x=["a", "b"], y=[1, 2], color="#ff0000", saturation=1).set_title("销售 sales")
        with warnings.catch_warnings():
            # A missing letter is a warning.
            warnings.simplefilter("error")
            for kind in ("png", "svg", "pdf"):
                plt.savefig(f"chart.{kind}")
        red = (imageio.imread("chart.png")[..., :3] == [255, 0, 0]).all(axis=2)
        left, right = np.array_split(red, 2, axis=1)
        self.assertAlmostEqual(right.sum() / left.sum(), 2, delta=0.1)

    def test_what_c_plus_plus_throws_reaches_python(self):
        Path("bad.ttf").write_bytes(b"no font")
        self.assertRaises(RuntimeError, FT2Font, "bad.ttf")
        font = bytearray(Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf").read_bytes())
        font[font.index(b"cmap") + 12] = 0x70  # That table now seems to have 2 GB.
        with contextlib.suppress(RuntimeError):
            FT2Font(io.BytesIO(font))
        self.assertRaises((RuntimeError, ValueError), plt.tricontour, [0, 1, 2], [0, 1, 2], [0, 1, 2])


unittest.main()
