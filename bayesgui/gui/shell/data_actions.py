"""Other data for the project on screen: in place of a data set's, or as one more data set."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from bayesgui.assist.joining import has_own_data, joined
from bayesgui.files.data_file import Source, read_covariance
from bayesgui.files.storage import same_file
from bayesgui.gui.session.document import Document
from bayesgui.gui.shell.file_actions import FileActions, is_data_file
from bayesgui.gui.widgets.banner import Banner, Offer
from bayesgui.model.data.labels import Labels
from bayesgui.model.data.simulation import drawn
from bayesgui.model.data.table import Table
from bayesgui.model.datasets import edit_alone, focused
from bayesgui.model.editing import with_covariance
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project
from bayesgui.model.rivals import in_every_model
from bayesgui.model.sections import Data

_DATA = "Data (*)"


class DataActions:
    def __init__(self, files: FileActions, document: Document, notice: Banner) -> None:
        self._files, self._document, self._notice = files, document, notice

    def receive(self, dropped: Sequence[Path]) -> None:
        """Nothing changes until the user has said what further data are for."""
        new = [path for path in dropped if not self._is_in_use(path)]
        if not new or not all(map(is_data_file, dropped)):
            self._files.open(next((p for p in dropped if not is_data_file(p)), dropped[0]))
        elif has_own_data(self._document.project):
            self._offer(new, ("Open instead", partial(self._open_together, dropped)))
        elif len(new) > 1:
            self._notice.say(
                f"Fit these {len(new)} files together, with shared parameters?",
                ("Fit together", partial(self._open_together, new)),
                alternative=("Open the first", partial(self._files.open, new[0])),
            )
        else:
            self._files.open(new[0])

    def choose(self) -> None:
        """Other data for the same model."""
        if not (path := self._files.ask_to_open(_DATA)):
            return
        if has_own_data(self._document.project) and not self._is_in_use(path):
            self._offer([path], ("Use instead", partial(self._use_file, path)))
        else:
            self._use_file(path)

    def add_file(self) -> None:
        if path := self._files.ask_to_open(_DATA):
            self._add([path])

    def add_typed(self) -> None:
        """The table has the columns of the focused data set."""
        like = self._focused_data()
        numbers = Table({name: [] for name in like.values.cells or ["y"]})
        columns = numbers | {name: Labels.of_text([]) for name in like.values.texts}
        empty = Data(columns, columns=like.columns, events=like.events)
        self._files.ask_about(Source(empty.values, (), None, {}, ""), None, empty, self._join)

    def choose_covariance(self) -> None:
        if path := self._files.ask_to_open(_DATA):
            with self._files.reporting(f"use {path.name}"):
                change = partial(with_covariance, covariance=read_covariance(path))
                self._document.edit(edit_alone(self._document.project, change))

    def edit(self) -> None:
        with self._files.reporting("show the data"):
            data = drawn(focused(self._document.project)).data
            path = Path(data.file) if data.file else None
            values = data.values or Table({"y": []})
            source = Source(values, (), data.object, {}, data.checksum or "")
            with suppress(InputError):
                fresh = self._files.read(path, data.object) if path else source
                source = fresh if fresh.checksum == source.checksum else source
            self._files.ask_about(source, path, data, partial(self._use, like=data))

    def _focused_data(self) -> Data:
        part = focused(self._document.project)
        with suppress(InputError):
            return drawn(part).data
        return part.data

    def _is_in_use(self, path: Path) -> bool:
        """To fit it together with itself would count its data twice."""
        files = (data.file for data in self._document.project.all_data.values())
        return any(file and same_file(path, file) for file in files)

    def _offer(self, paths: Sequence[Path], instead: Offer) -> None:
        which = paths[0].name if len(paths) == 1 else f"these {len(paths)} files"
        text = f"Fit {which} together with your data, with shared parameters?"
        self._notice.say(text, ("Fit together", partial(self._add, paths)), alternative=instead)

    def _open_together(self, paths: Sequence[Path]) -> None:
        first, *rest = paths
        if not rest:
            self._files.open(first)
            return
        start = partial(self._files.start_on, first.name, then=partial(self._add, rest))
        with self._files.reporting(f"open {first.name}"):
            self._files.take(self._files.read(first), first, start)

    def _add(self, paths: Sequence[Path], gesture: object = None) -> None:
        """One after another, since any may need a question. They are undone as one."""
        (first, *rest), gesture = paths, gesture or object()

        def join(data: Data) -> None:
            self._join(data, gesture)
            if rest:
                self._add(rest, gesture)

        later = f", nor the {len(rest)} after it" * bool(rest)
        with self._files.reporting(f"add {first.name}{later}"):
            self._files.take(self._files.read(first), first, join, self._focused_data())

    def _join(self, data: Data, gesture: object = None) -> None:
        if data.values.rows:
            join = partial(joined, data=data)
            self._document.attempt(lambda project: in_every_model(project, join), gesture)

    def _use_file(self, path: Path) -> None:
        with self._files.reporting(f"use {path.name}"):
            self._files.take(self._files.read(path), path, self._use)

    def _use(self, data: Data, like: Data | None = None) -> None:
        """`like` is the data that these were edited from, whose selection they keep."""
        if like and like.simulation and data.values == like.values:
            return
        if like and like.events == data.events:
            data = data.replace(
                range=like.range, exclude=like.exclude, bins=like.bins, rebin=like.rebin
            )
            if like.columns.get("y", "y") == data.columns.get("y", "y"):
                data = data.replace(covariance=like.covariance)

        def change(part: Project) -> Project:
            if data.events and not part.data.events:
                part = part.with_model(integrate=True)  # or they could not be fitted unbinned
            if not part.data.covariance or data.covariance:
                return part.replace(data=data)
            self._notice.say("The covariance was that of the former data, so it is no longer used.")
            return with_covariance(part.replace(data=data), None)

        self._document.attempt(partial(edit_alone, edit=change))
