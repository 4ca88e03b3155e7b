from benchmarks import service
from benchmarks.harness import run
from benchmarks.service import interfaces, rivalry, scale

run(
    {
        "training": rivalry.training,
        "http": rivalry.scoring,
        "workers": scale.workers,
        "million": scale.million,
        "scoring": interfaces.scoring,
        "managing": interfaces.managing,
        "starting": interfaces.starting,
    },
    service.__doc__,
)
