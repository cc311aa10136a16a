"""Runs Spec Kitty as a peer. Set GITTRAIL_SPEC_KITTY to the `spec-kitty` program of release 3.2.7."""

import os

PROGRAM = os.environ.get("GITTRAIL_SPEC_KITTY")
_QUIET = (
    *("SPEC_KITTY_NO_NAG=1", "SPEC_KITTY_NO_UPGRADE_CHECK=1", "SPEC_KITTY_NON_INTERACTIVE=1"),
    *("SPEC_KITTY_ENABLE_SAAS_SYNC=0", "SPEC_KITTY_SYNC_DISABLE=1"),
)


def spec_kitty(*arguments):
    """The command line, in a namespace with no network."""
    state = f"SPEC_KITTY_HOME={os.environ['HOME']}/spec-kitty"
    return ["unshare", "--map-root-user", "--net", "env", *_QUIET, state, PROGRAM, *arguments]


def set_up_spec_kitty(checkout):
    checkout.run(*spec_kitty("init", ".", "--ai", "claude", "--non-interactive"))
