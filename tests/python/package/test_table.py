"""The header, the signatures and the manual are written by hand, and must agree with the table."""

import inspect
import json
import re
import typing
from pathlib import Path

import pytest
import tamis
from conftest import tamis as command
from tamis import _c

ROOT = Path(__file__).parents[3]
HEADER = (ROOT / "api/include/tamis/tamis.h").read_text()
MANUAL = (ROOT / "docs/operations.md").read_text()
TABLE = {op["name"]: op for op in json.loads(command("ops --json"))}
each_operation = pytest.mark.parametrize("op", TABLE.values(), ids=TABLE)


def names(entries):
    return [entry["name"] for entry in entries]


def unnumbered(entries):
    """Without the later levels of a head, which are lists in Python and one rule in the manual."""
    return [each for each in entries if not re.match(r"(boxes|scores)\d", each["name"])]


def line_in_header(name):
    """The operation's number, its description, its inputs and its outputs."""
    found = re.search(
        rf"TAMIS_OP_{name.upper()} = (\d+),? +/\* (\w+):(.*?)->(.*?)\*/", HEADER, re.S
    )
    return int(found[1]), found[2], *(re.findall(r"\[?\w+\]?", found[i]) for i in (3, 4))


def attributes_in_c(name):
    return _c.entries(lambda index: _c.op_attribute(line_in_header(name)[0], index))


def test_the_header_has_no_other_operation():
    assert [name.lower() for name in re.findall(r"TAMIS_OP_(\w+) = ", HEADER)] == list(TABLE)


@each_operation
def test_the_header_lists_the_tensors_and_numbers_the_choices(op):
    assert list(line_in_header(op["name"])[2:]) == [
        [f"[{each['name']}]" if each["optional"] else each["name"] for each in op[side]]
        for side in ("inputs", "outputs")
    ]
    assert f"tamis_status tamis_{op['name']}(" in HEADER
    for attribute in attributes_in_c(op["name"]):
        for code in range(attribute.choice_count):
            if word := attribute.choices[code]:
                word = {b"true": b"on", b"false": b"off"}.get(word, word).decode().upper()
                assert re.search(rf"\bTAMIS_(\w+_)?{word} = {code}\b", HEADER), word


@each_operation
def test_every_field_of_a_description_is_an_attribute(op):
    number, desc, *_ = line_in_header(op["name"])
    covered = set(range(4))
    for sharer in (name for name in TABLE if line_in_header(name)[1] == desc):
        for each in attributes_in_c(sharer):
            parts = (each.offset, each.size), (each.is_set_offset, each.size), (each.f64_offset, 8)
            covered |= {at for start, size in parts if start for at in range(start, start + size)}
    assert covered == set(range(_c.op_get_info(number).contents.desc_size))


@each_operation
def test_the_function_has_the_inputs_and_the_attributes(op):
    function = getattr(tamis, op["name"])
    parameters, hints = inspect.signature(function).parameters, typing.get_type_hints(function)
    assert set(parameters) - {"seed"} == {
        *names(unnumbered(op["inputs"] + op["attributes"])),
        "out",
        "device",
    }
    for each in unnumbered(op["inputs"]):
        may_be_absent = each["optional"] or each["name"] == "uniform"
        assert (parameters[each["name"]].default is None) == may_be_absent
    for each in unnumbered(op["attributes"]):
        default, words = parameters[each["name"]].default, each.get("choices", [])
        if default is inspect.Parameter.empty:
            assert each["required"]
        elif default is not None:
            assert (str(default).lower() if default != () else "none") == each.get(
                "default", "false"
            )
        if words and not set(words) <= set(op["outputs"][-1]["dtypes"] + ["i32", "i64"]):
            spelt = re.findall(r"'(\w+)'", str(hints[each["name"]]))
            assert spelt == [word for word in words if isinstance(word, str)]


def section_of(name):
    sections = re.split(r"^## ", MANUAL, flags=re.M)
    return next(each for each in sections if f"`{name}`" in each.splitlines()[0])


@each_operation
def test_the_manual_names_all_that_the_table_has(op):
    # A section may build on another, and all build on the common rules.
    own = section_of(op["name"])
    text = own + MANUAL.split("\n## ")[1]
    text += "".join(section_of(other) for other in re.findall(r"as for `(\w+)`", own))
    words = names(unnumbered(op["inputs"] + op["outputs"] + op["attributes"]))
    words += [word for each in op["attributes"] for word in each.get("choices", [])]
    assert [word for word in words if isinstance(word, str) and f"`{word}`" not in text] == []


@each_operation
def test_the_manual_has_no_other_attribute_and_the_same_defaults(op):
    section = section_of(op["name"])
    sharers = [TABLE[name] for name in re.findall(r"`(\w+)`", section.splitlines()[0])]
    for table in re.findall(r"^\| attribute \| default.*\n.*\n((?:\|.*\n)+)", section, re.M):
        for listed, default in re.findall(r"^\|(.*?)\|(.*?)\|", table, re.M):
            for name in re.findall(r"`(\w+)`", listed):
                found = [a for each in sharers for a in each["attributes"] if a["name"] == name]
                assert found, name
                for each in found:
                    wanted = each.get("default", "false" if each["kind"] == "flag" else "")
                    assert wanted in re.findall(r"-?\w+|^ *$", default.strip()), name
