from benchmarks import harness, selection
from benchmarks.selection.circle import circle
from benchmarks.selection.finding import blind, find, reviews, stopping
from benchmarks.selection.speed import speed
from benchmarks.selection.training import select, train

parts = (circle, train, select, find, reviews, blind, stopping, speed)
harness.run({part.__name__: part for part in parts}, selection.__doc__)
