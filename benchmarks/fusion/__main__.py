from benchmarks import fusion, harness
from benchmarks.fusion.fitting import fitting
from benchmarks.fusion.quality import errors, paper, unlabelled

harness.run(
    {"errors": errors, "unlabelled": unlabelled, "paper": paper, "fitting": fitting},
    fusion.__doc__,
)
