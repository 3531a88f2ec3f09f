"""A prompt's choices, response format and images, and the pass mark."""

import pytest

from touchstone.errors import Refused
from touchstone.pack import images, load_pack, parse_pack
from touchstone.pack.prompts import meets_format

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def pack_text(keys, head=""):
    return f"id: p\n{head}\ncategories:\n- prompts:\n  - {{id: a, prompt: Which, {keys}}}"


def prompt_with(keys):
    return parse_pack(pack_text(keys), "p.yaml").prompts["a"]


def test_choices_are_sent_lettered_under_the_prompt():
    assert prompt_with("choices: [red, 7]").turns == [{"role": "user", "content": "Which\n\nA. red\nB. 7"}]


@pytest.mark.parametrize("written", ["87.5", "87.5%", "'87.5 %'"])
def test_a_pass_mark_may_have_its_percent_sign(written):
    assert parse_pack(pack_text("title: t", f"pass_mark: {written}"), "p.yaml").pass_mark == 87.5


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("JSON", "json"),
        ("{type: json_object}", "json"),
        ("{required: [a], maxProperties: 1}", {"required": ["a"], "maxProperties": 1}),
        ("{type: json_schema, json_schema: {name: n, schema: {required: [a]}}}", {"required": ["a"]}),
    ],
)
def test_a_response_format_is_json_or_a_schema(written, read):
    prompt = prompt_with(f"response_format: {written}")
    assert prompt.response_format == read
    meets = [
        meets_format(prompt.response_format, text) for text in ('{"a": 1}', "{}", '```json\n{"a": 1}\n```')
    ]
    assert meets == [True, read == "json", False]


@pytest.fixture
def load_image(tmp_path):
    (tmp_path / "pack" / "scans").mkdir(parents=True)

    def load(name):
        (tmp_path / "pack" / "p.yaml").write_text(pack_text(f"images: ['{name}']"))
        return load_pack(tmp_path / "pack" / "p.yaml").load_images()

    return load


def test_an_image_is_read_from_below_the_pack_and_typed_by_its_bytes(tmp_path, load_image):
    (tmp_path / "pack" / "scans" / "a.jpg").write_bytes(PNG)
    assert {name: i.media_type for name, i in load_image(r".\scans\a.jpg").items()} == {
        "scans/a.jpg": "image/png"
    }


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("link.png", "not beside the pack"),
        ("absent.png", "cannot be read"),
        ("p.yaml", "not a PNG"),
        ("scans", "not a PNG"),
        ("large.png", "over the limit"),
    ],
)
def test_nothing_else_is_sent_as_an_image(tmp_path, load_image, monkeypatch, name, cause):
    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", 100)
    (tmp_path / "private.png").write_bytes(PNG)
    (tmp_path / "pack" / "link.png").symlink_to(tmp_path / "private.png")
    (tmp_path / "pack" / "large.png").write_bytes(PNG * 9)
    with pytest.raises(Refused, match=cause):
        load_image(name)
