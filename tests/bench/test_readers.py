from tests.bench import readers


def test_a_form_is_timed_on_every_graph_at_both_sizes():
    times = readers.measure(["ONNX"], size=2, repeats=1)
    assert [len(pair) for pair in times["ONNX"]] == [2] * len(readers.GRAPHS)


def test_the_report_names_what_grows_too_fast():
    table, linear = readers.report({"ONNX": [[0.1, 1], [0.1, 1.9], [0.1, 9], *[[1, 10]] * 3]}, 100)
    assert table.splitlines()[2:] == [
        "| ONNX | 1,000 ms | 10.0× | 19.0× | 90.0× | 10.0× | 10.0× | 10.0× |",
        "",
        "Processor time for 1,000 operators ÷ that for 100. Past 20×: ONNX (wide).",
    ]
    assert not linear
