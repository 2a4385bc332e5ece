"""The models that a server offers. A client can name one of them, and never a file."""

import asyncio

from starlette.exceptions import HTTPException

from voxtally.models.base import Model
from voxtally.models.loading import ModelChoice, load_model, usable_models


class Models:
    def __init__(self, own: ModelChoice) -> None:
        self.own = load_model(own)
        self.live = load_model("default") if self.own.file.kind == "accurate" else self.own  # It must keep up.
        self.names = list(dict.fromkeys([self.own.file.name, *usable_models()]))
        self._loaded = {self.own.file.name: self.own}
        self._loading = {name: asyncio.Lock() for name in self.names}

    async def load(self, name: str | None) -> Model:
        """In a thread, and once for all who ask at one time, since a first use may download files."""
        name = name or self.names[0]
        if name not in self.names:
            raise HTTPException(422, f"model: this server offers {', '.join(self.names)}")
        async with self._loading[name]:
            if name not in self._loaded:
                self._loaded[name] = await asyncio.to_thread(load_model, name)
        return self._loaded[name]
