"""A window from which the files given as arguments can be dragged, as from a file manager."""

import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, Gtk


def give(_source: Gtk.Widget, _drag: Gdk.DragContext, data: Gtk.SelectionData, *_: int) -> None:
    data.set_uris([Path(file).absolute().as_uri() for file in sys.argv[1:]])


button = Gtk.Button(label="Files")
button.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
button.drag_source_add_uri_targets()
button.connect("drag-data-get", give)
window = Gtk.Window(title="Files", decorated=False, child=button)
window.set_default_size(80, 80)
window.move(0, 0)
window.show_all()
Gtk.main()
