from opscope.loading import detect
from tests.bench import readers


def test_every_reader_is_timed(monkeypatch):
    used = set()
    match = detect.Match
    monkeypatch.setattr(detect, "Match", lambda reader, *rest: used.add(id(reader)) or match(reader, *rest))
    monkeypatch.setattr(readers, "GRAPHS", [readers.calls])
    readers.measure(size=2, repeats=1)
    assert [reader for reader in detect._built_in() if id(reader) not in used] == []


def test_the_report_names_what_grows_too_fast():
    table, linear = readers.report({"ONNX": [[0.1, 1], [0.1, 1.9], [0.1, 9], *[[1, 10]] * 3]}, 100)
    assert table.splitlines()[2:] == [
        "| ONNX | 1,000 ms | 10.0× | 19.0× | 90.0× | 10.0× | 10.0× | 10.0× |",
        "",
        "Processor time for 1,000 operators ÷ that for 100. Past 20×: ONNX (wide).",
    ]
    assert not linear
