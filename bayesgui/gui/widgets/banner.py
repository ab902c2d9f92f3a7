"""A message over the plots, which never blocks."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from bayesgui.gui.widgets.fields import label
from bayesgui.gui.widgets.form import described

Offer = tuple[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self, closable: bool) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action = described(QPushButton(), "Suggested action", "Do what this suggests")
        dismiss = described(QPushButton("Dismiss"), "Dismiss", "Hide this message")
        self._offer: Offer | None = None
        self._on_dismiss: Callable[[], object] | None = None
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 8, 6)
        layout.addWidget(self.message, 1)
        layout.addWidget(self.action)
        layout.addWidget(dismiss)
        dismiss.setVisible(closable)
        dismiss.clicked.connect(self._dismiss)
        self.action.clicked.connect(self._accept)
        self.hide()

    def say(
        self, text: str, offer: Offer | None = None, on_dismiss: Callable[[], object] | None = None
    ) -> None:
        self._offer, self._on_dismiss = offer, on_dismiss
        self.message.setText(text if len(text) < 600 else text[:600] + "…")
        self.action.setText(offer[0] if offer else "")
        self.action.setVisible(offer is not None)
        self.setVisible(bool(text))

    def _dismiss(self) -> None:
        self.hide()
        if self._on_dismiss:
            self._on_dismiss()

    def _accept(self) -> None:
        self.hide()
        if self._offer:
            self._offer[1]()
