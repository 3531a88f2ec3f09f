"""Runs the user's own functions and commands, which have the user's rights and so need the user's word."""

from touchstone.own_code.calls import Called, Failure
from touchstone.own_code.command import Command
from touchstone.own_code.consent import NamedCode
from touchstone.own_code.function import FileFunction
from touchstone.own_code.in_process import PassedFunction, callable_name

__all__ = ["Called", "Command", "Failure", "FileFunction", "NamedCode", "PassedFunction", "callable_name"]
