"""The quick look that spares a hook from loading `regex` must never hide a match."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from gittrail.privacy.finders.own_patterns import is_surely_absent

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no timer, and always loads regex.")
ATOMS = r"a S é ß - . \w \W \d \s \S \b \B ^ $ \Z [a-c] [^a] [[:digit:]] (a|1) (?!a) (?<=a) a{e<=1}"
pieces = st.builds(
    str.__add__, st.sampled_from(ATOMS.split()), st.sampled_from(["", "", "+", "?", "{2}", "*+"])
)


@settings(max_examples=400)
@given(
    st.sampled_from(["", "(?i)", "(?m)"]),
    st.lists(pieces, max_size=3),
    st.text("asSéÉß1 -…\n\x1c²\u0301", max_size=5),
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_it_rules_out_nothing_that_regex_finds(flags, parts, text):
    pattern = flags + "".join(parts)
    if is_surely_absent(pattern, text):
        assert not any(each[0] for each in regex.finditer(pattern, text))


def test_the_engines_class_each_character_alike_that_it_looks_at():
    for char in map(chr, range(0x3000)):
        for pattern in (
            r"\w",
            r"\W",
            r"\d",
            r"\D",
            r"\s",
            r"\S",
            ".",
            "(?i)[a-z]",
            f"(?i){re.escape(char.swapcase())}",
        ):
            assert not (is_surely_absent(pattern, char) and regex.search(pattern, char)), (pattern, char)


def test_it_gives_up_on_a_runaway_pattern_and_outside_the_main_thread():
    assert is_surely_absent(r"ACME-\d+", "Fix the café — now…")
    assert not is_surely_absent("(a+)+b", "a" * 200)
    assert not ThreadPoolExecutor().submit(is_surely_absent, "x", "y").result()


def test_a_prompt_without_a_match_loads_no_regex(repo):
    repo.commit(files={".gittrail.toml": "[privacy]\npatterns = ['ACME-\\d+']\n"})
    for request, stored in (("Fix the total", "Fix the total"), ("Fix ACME-12", "Fix [masked]")):
        done = repo.cli("op", "open", request, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert repo.events(done.stdout.strip())[0]["request_text"] == stored
        assert ("regex._regex" in done.stderr) == (stored != request)
