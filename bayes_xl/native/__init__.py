"""Expressions to machine code, through llvmlite."""

from bayes_xl.graph.recursion import Recursion
from bayes_xl.graph.slices import Compiled
from bayes_xl.native.density import Density, compile_density
from bayes_xl.native.evaluation import evaluate_scan
from bayes_xl.native.fusion import fused
from bayes_xl.native.machine import compilations
from bayes_xl.native.memory import Workspace

Recursion.compiled_evaluation = evaluate_scan
Compiled.slicer = fused

__all__ = ["Density", "Workspace", "compilations", "compile_density"]
