"""The memory that all visitors' uploads may take together."""

import os
import threading
from dataclasses import dataclass
from weakref import WeakSet

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from sparse_core.cli.dashboard import DEFAULT_UPLOAD_BUDGET_MB, UPLOAD_BUDGET_VARIABLE
from sparse_core.errors import InputError

_MEGABYTE = 2**20
_LOCK = threading.Lock()
# A reservation lives in a session's state, so it ends when that is freed.
_reservations: WeakSet[Reservation] = WeakSet()


def _delete_stored_file(file_id: str) -> None:
    """Streamlit keeps a file until its session ends, if the visitor has left the page of its uploader."""
    if runtime.exists() and (context := get_script_run_ctx()):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]


@dataclass(eq=False)
class Reservation:
    """One uploader's share of the budget: its latest file, and the table that was read."""

    file_size: int = 0
    table_size: int = 0
    file_id: str = ""

    def _resize(self, file_size: int, table_size: int) -> None:
        budget = int(os.environ.get(UPLOAD_BUDGET_VARIABLE, DEFAULT_UPLOAD_BUDGET_MB)) * _MEGABYTE
        with _LOCK:
            used = sum(each.file_size + each.table_size for each in _reservations if each is not self)
            if used + file_size + table_size > budget:
                raise InputError(
                    f"The server has {budget / _MEGABYTE:,.0f} MB for all uploads, of which "
                    f"{(budget - used) / _MEGABYTE:,.1f} MB are free, and this one needs "
                    f"{(file_size + table_size) / _MEGABYTE:,.1f} MB. Upload a smaller file, try again "
                    "later, or restart the server with a larger --upload-budget."
                )
            self.file_size, self.table_size = file_size, table_size
            _reservations.add(self)

    def accept_file(self, file: UploadedFile) -> bytes:
        """Return the content of `file`, which replaces the previous one. A refused file is freed."""
        try:
            self._resize(file.size, self.table_size)
        except InputError:
            _delete_stored_file(file.file_id)
            file.truncate(0)
            raise
        if self.file_id != file.file_id:
            _delete_stored_file(self.file_id)
        self.file_id = file.file_id
        return file.getvalue()

    def accept_table(self, table_size: int) -> None:
        self._resize(self.file_size, table_size)
