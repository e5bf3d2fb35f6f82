"""One file of a folder job, or one share of it, from its first window to its output."""

from __future__ import annotations

import errno
import hashlib
import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from esc_cli.corpus.corrections import Corrections
from esc_cli.errors import DeviceError, EscError, InputError, ModelError
from esc_cli.io.atomic import naming, synchronise
from esc_cli.io.sink import writing
from esc_cli.io.source import file_encoding
from esc_cli.jobs.journal import Journal
from esc_cli.jobs.output import Output
from esc_cli.jobs.plan import Work
from esc_cli.jobs.records import Origin, Record, digest, paths_of, read_json, write_json
from esc_cli.jobs.spec import Spec
from esc_cli.jobs.tally import Outcome, State, Tally
from esc_cli.pipeline.pool import Pool, Window, windows

STATE = ".esc"


class Task:
    """Answers go into a journal as they come. The output is always written from the input's start,
    with the journals' answers where there are any, so its bytes do not depend on how the work was
    stopped or divided. The share that ends last writes the output of a divided file.
    """

    def __init__(
        self,
        work: Work,
        folder: Path,
        spec: Spec,
        settings: str,
        pool: Pool,
        wait: float,
        corrections: Corrections | None,
    ) -> None:
        self._work, self._folder, self._spec, self._wait = work, folder, spec, wait
        self._annotator, self._settings = pool.annotator, settings
        self._corrections = corrections
        self._path = folder / work.name
        self._state = folder / STATE / hashlib.sha256(os.fsencode(work.name)).hexdigest()[:24]
        self._held, self._writing = ExitStack(), ExitStack()
        self._output: Output | None = None
        self._outcome: Outcome | None = None
        self._replayed = 0

    def windows(self) -> Iterator[Window]:
        """Those to be answered, and to be handed to `take` in their order."""
        work = self._work
        with self._failing():
            self._lock(".lock" if work.shares == 1 else f".{work.share}-{work.shares}.lock")
            encoding = file_encoding(self._spec.encoding)
            self._origin = Origin(digest(Path(work.source.path)), self._settings, encoding)
            self._journal = self._journal_of(work.share)
            if self._is_done():
                self._end("done before")
            if self._outcome or (work.shares > 1 and self._journal.complete):
                return
            earlier = self._held.enter_context(closing(self._journal.read()))
            for window in itertools.islice(self._read(), work.share, None, work.shares):
                if self._outcome:
                    return
                window.recorded, window.answers = True, next(earlier, None)
                self._replayed += window.answers is not None
                yield window

    def take(self, window: Window, tally: Tally) -> None:
        if self._outcome:
            return
        with self._failing():
            if window.error:
                raise window.error
            assert window.answers is not None
            if self._replayed:
                self._replayed -= 1
            else:
                self._journal.append(window.answers)
                tally.count(window.items)
            if self._work.shares == 1:
                self._write(window)

    def finish(self) -> Outcome:
        if not self._outcome:
            with self._failing():
                if self._work.shares == 1:
                    self._publish()
                else:
                    self._join()
        assert self._outcome is not None
        return self._outcome

    def close(self) -> None:
        with self._held:
            if self._output:
                with suppress(OSError):
                    self._writing.close()
                self._state.with_suffix(".draft").unlink(missing_ok=True)

    def _end(self, state: State, error: str | None = None) -> None:
        self._outcome = self._outcome or Outcome(self._work.name, state, error)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        """A bad file must not stop the others. A full disk or a broken model would fail all."""
        source = self._work.source.path
        try:
            yield
        except (ModelError, DeviceError):
            raise
        except InputError as error:
            self._end("failed", str(error))
        except Timeout:
            self._end("failed", f"{source}: another run is working on it")
        except (EscError, UnicodeEncodeError) as error:
            self._end("failed", f"{source}: {error}")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            self._end("failed", f"{error.filename or source}: {error.strerror or error}")

    def _lock(self, suffix: str) -> None:
        self._held.enter_context(FileLock(f"{self._state}{suffix}", timeout=self._wait))

    def _journal_of(self, share: int) -> Journal:
        origin = hashlib.sha256(msgspec.json.encode((self._origin, self._work.source.document)))
        return Journal(self._state / f"{origin.hexdigest()[:16]}.{share}-{self._work.shares}")

    def _read(self) -> Iterator[Window]:
        return windows(self._annotator, self._spec.reader().read([self._work.source]))

    def _is_done(self) -> bool:
        """It fails if something that may not be replaced is in the output's place."""
        try:
            self._path.lstat()
        except FileNotFoundError:
            return False
        source, kept = self._work.source.path, self._state.with_suffix(".json")
        record = read_json(kept, Record) if kept.exists() else Record()
        if record.is_current(self._origin, source):
            return True
        if objection := record.objection(self._path, paths_of(source, self._folder)):
            raise EscError(f"{self._path} {objection}; move it away to have it written anew")
        return False

    def _write(self, window: Window) -> None:
        if self._corrections:
            self._corrections.apply(window.items)
        self._draft().write(window.items)

    def _draft(self) -> Output:
        """It lies among the state files, where one left by a kill is in nobody's way."""
        if self._output is None:
            draft = writing(self._state.with_suffix(".draft"), str(self._path))
            self._output = Output(self._spec.writer(), self._writing.enter_context(draft))
        return self._output

    def _join(self) -> None:
        if not self._journal.complete:
            self._journal.close()
        journals = list(map(self._journal_of, range(self._work.shares)))
        try:
            if not all(journal.complete for journal in journals):
                return self._end("left to other shards")
            self._lock(".lock")
        except Timeout:
            return self._end("left to other shards")
        if self._is_done():
            return self._end("left to other shards")
        shares = [self._held.enter_context(closing(journal.read())) for journal in journals]
        for window, answers in zip(self._read(), itertools.cycle(shares)):
            window.answers = next(answers, None)
            for answered in Pool(self._annotator).answer([window]):
                if answered.error:
                    raise answered.error
                self._write(answered)
        return self._publish()

    def _publish(self) -> None:
        """At every step, what is in the output's place is what the record says."""
        self._draft().end()
        self._writing.close()
        if self._is_done():
            return self._end("done before")
        draft, paths = (
            self._state.with_suffix(".draft"),
            paths_of(self._work.source.path, self._folder),
        )
        with naming(self._path):
            synchronise(draft)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.unlink(missing_ok=True)
            write_json(self._state.with_suffix(".json"), Record(self._origin, paths, digest(draft)))
            draft.replace(self._path)
        shutil.rmtree(self._state, ignore_errors=True)
        return self._end("written")
