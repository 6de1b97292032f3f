"""Draws a small chart."""

from matplotlib import pyplot

pyplot.bar(["a", "b", "c"], [3, 1, 2])
pyplot.savefig("chart.png")
print("drawn")
