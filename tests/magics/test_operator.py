def test_the_line_builds_and_shows_the_operator(kernel):
    outcome = kernel.ok("%profile_op Conv 1x8x9x9 4x8x3x3 --attribute pads=1,1,1,1 --runs 3 -o report")
    assert any("The operator alone" in bundle["text/plain"] for bundle in outcome.displays.values() if bundle)
    assert kernel.value("int(report.models.macs[0])") == 4 * 8 * 9 * 81


def test_values_in_brackets_are_constants(kernel):
    kernel.ok("%profile_op Reshape 8x4 [2,-1] --dtype int32 --runs 3 -q -o report")
    assert kernel.value("report.ops.output_shapes[0]") == "int32[2,16]"
