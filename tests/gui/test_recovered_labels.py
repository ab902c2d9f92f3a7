"""Work that is recovered after its data file has changed still has its labels."""

from bayesgui import Project, read_data
from bayesgui.gui.session.document import Document
from bayesgui.gui.session.recovery import Recovery, recovered, state_folder


def test_recovery_keeps_columns_of_text(tmp_path, qapp):
    (file := tmp_path / "labs.csv").write_text("lab,y\nOslo,1\nBern,2\n")
    project = Project(
        model={"expected": "a", "noise": "poisson"},
        data=read_data(file),
        parameters={"a": {"per": "lab", "min": 0}},
    )
    document = Document(project, qapp)
    recovery = Recovery(document)
    document.edit(project.replace(title="changed"))
    assert recovery.write()
    file.write_text("y\n5\n")
    (copy,) = state_folder().glob("unsaved-*.toml")
    assert recovered(copy).data.values.texts["lab"].names == ("Oslo", "Bern")
    recovery.close()
