import pytest

from miadi_tui.backends.platform import fields

READERS = fields.text, fields.whole, fields.number, fields.part, fields.items, fields.parts, fields.words


@pytest.mark.parametrize(
    "data",
    [b"", b"[1]", b"[" * 100_000, b'{"a": null}', b'{"a": true}', b'{"a": NaN}', b'{"a": 1e999}'],
    ids=lambda data: data[:12],
)
def test_what_has_the_wrong_shape_reads_as_absent(data):
    assert not any(read(fields.parse(data), "a") for read in READERS)


def test_fields_keep_their_values_despite_a_bom_or_a_stray_byte():
    record = fields.parse(b'\xef\xbb\xbf{"a": "", "b": "x\xff", "n": 2.5, "l": [{"k": 1}, "w"]}')
    assert (fields.text(record, "a", "b"), fields.number(record, "n")) == ("x�", 2.5)
    assert [fields.whole(each, "k") for each in fields.parts(record, "l")] == [1]
