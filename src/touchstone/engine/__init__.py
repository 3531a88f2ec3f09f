"""The built-in engine: a private server for `hf:` models and local model files."""

from touchstone.engine.builtin import BuiltinModels
from touchstone.engine.ollama import BuiltinEngine
from touchstone.engine.plan import ImportPlan, ModelImport, plan_imports
from touchstone.engine.source import is_builtin

__all__ = ["BuiltinEngine", "BuiltinModels", "ImportPlan", "ModelImport", "is_builtin", "plan_imports"]
