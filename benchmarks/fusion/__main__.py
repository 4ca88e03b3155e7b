from benchmarks import fusion, harness
from benchmarks.fusion.fitting import fitting
from benchmarks.fusion.quality import errors, paper, unlabelled
from benchmarks.fusion.scale import million
from benchmarks.fusion.serving import serving

QUALITY = {"errors": errors, "unlabelled": unlabelled, "paper": paper}
TIMED = {"fitting": fitting, "serving": serving, "million": million}

harness.run(QUALITY | TIMED, fusion.__doc__)
