"""The built-in engine: a private Ollama for `hf:` models and local model files."""

from touchstone.engine.builtin import BuiltinEngine
from touchstone.engine.plan import ImportPlan, ModelImport, plan_imports
from touchstone.engine.source import is_builtin

__all__ = ["BuiltinEngine", "ImportPlan", "ModelImport", "is_builtin", "plan_imports"]
