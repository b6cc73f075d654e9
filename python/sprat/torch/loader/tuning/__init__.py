"""The worker tuner: how many workers pay, and whether they would change what a loader gives.

`sprat doctor` embeds this folder in its probe, and runs it in a Python that has no sprat. So it
keeps to Python 3.8, takes any version of torch, and imports neither NumPy nor the rest of sprat.
"""
