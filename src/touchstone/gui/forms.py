"""A request's fields, from its form or its address."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict

from touchstone.gui.job_forms import Fields


async def _posted(request: Request) -> Fields:
    async with request.form(max_files=0) as form:
        return Fields(ImmutableMultiDict[str, object](form.multi_items()))


async def _asked(request: Request) -> Fields:
    return Fields(ImmutableMultiDict[str, object](request.query_params.multi_items()))


Posted = Annotated[Fields, Depends(_posted)]
Asked = Annotated[Fields, Depends(_asked)]
