"""Removing the service. Settings, bundles and recordings stay, unless they are to be purged."""

import grp
import os
import pwd
from collections.abc import Iterator

from turnkeeper import paths
from turnkeeper.board.install import steps
from turnkeeper.board.install.runtime import HOME, STAGING
from turnkeeper.board.install.steps import Step, command, remove

DATA = (paths.SETTINGS.parent, paths.STATE)


def plan(purge: bool) -> Iterator[Step]:
    if units := steps.installed_units():
        yield command("systemctl", "disable", "--now", *units)
        yield from (remove(steps.UNITS / unit) for unit in units)
        yield command("systemctl", "daemon-reload")
    if steps.COMMAND.is_symlink() and steps.COMMAND.readlink().is_relative_to(HOME):
        yield remove(steps.COMMAND)
    leftovers = [steps.SYSUSERS, steps.TMPFILES, *(DATA if purge else ())]
    yield from map(remove, filter(os.path.lexists, leftovers))
    # The account stays for as long as its files do, or a later account might inherit them.
    if purge and any(user.pw_name == steps.ACCOUNT for user in pwd.getpwall()):
        yield command("userdel", steps.ACCOUNT)
        if any(group.gr_name == steps.ACCOUNT for group in grp.getgrall()):
            yield command("groupdel", steps.ACCOUNT)
    yield from map(remove, filter(os.path.lexists, (STAGING, HOME)))  # last: we may run from there
