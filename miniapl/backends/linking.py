"""Giving a dfn or tradfn its code: the evaluator at first, and compiled code once there is any."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.backends import offers
from miniapl.backends.evaluator.calls import dfn_frame, finish, tradfn_frame
from miniapl.backends.native.scalar.operands import with_native
from miniapl.backends.profiles import Profile, profile_of
from miniapl.compiler.defined import METHODS, Defined, Dfn, Tradfn
from miniapl.runtime.context import session
from miniapl.runtime.frames import rebound
from miniapl.runtime.lending import borrows
from miniapl.runtime.namespaces import Namespace
from miniapl.runtime.sessions import Session
from miniapl.values.functions import role_of

MODES = ("on", "off", "force")


def install(state: Session, mode: str) -> None:
    """Set a session's acceleration. "force" takes every faster route, however little it gains."""
    if mode not in MODES:
        raise ValueError(f"accelerate must be 'on', 'off' or 'force', not {mode!r}")
    state.accelerate, state.link = mode, link
    state.shortcuts, force = {}, mode == "force"
    if mode != "off":
        batches, state.ledger = offers.shortcuts(force), offers.ledger(force)
        state.shortcuts = offers.with_kernels(batches, with_native(batches, _profile), force)


def link(function: Defined, valence: int) -> Callable[..., Any]:
    """What stands in the place of one of the function's methods."""
    if isinstance(function, Dfn):
        profile = _dfn_profile(function, valence)
        unit = profile.units.get(False) if profile and not _is_hooked(profile) else None
        if unit is not None and (run := unit.link(function, function.scope)) is not None:
            return run  # type: ignore[no-any-return]
        if valence == 1:
            return lambda w, bounce=False: _call_dfn(function, None, w, bounce)
        return lambda a, w, bounce=False: _call_dfn(function, a, w, bounce)
    if valence == 2:
        return lambda a, w: call_tradfn(function, a, w)
    return lambda w=None: call_tradfn(function, None, w)


def _is_hooked(profile: Profile) -> bool:
    """Whether each call is to come here, to be offered to native code."""
    return profile.native is not None and profile.native.hooked


def _natively(
    profile: Profile | None, function: Defined, a: Any, w: Any, last: bool = False
) -> Any:
    native = profile.native if profile else None
    return native.call(function, a, w) if native and native.hooked and native.wants(last) else None


def _profile(function: Defined, valence: int) -> Profile | None:
    if isinstance(function, Dfn):
        return _dfn_profile(function, valence)
    return profile_of(function.body, valence)


def _dfn_profile(dfn: Dfn, valence: int) -> Profile | None:
    if not dfn.operands:
        return profile_of(dfn.body, valence)
    return profile_of(dfn.body, valence, {name: role_of(e) for name, e in dfn.operands.items()})


def _call_dfn(dfn: Dfn, a: Any, w: Any, bounce: bool) -> Any:
    state, valence = session(), 1 if a is None else 2
    profile = _dfn_profile(dfn, valence)
    state.dfn_locals |= dfn.body.locals
    if state.poll:
        state.poll()
    if (found := _natively(profile, dfn, a, w, bounce)) is not None:
        return found if bounce else rebound(found)
    unit = profile.unit(False, dfn.scope) if profile else None
    if profile and unit is not None and (run := unit.link(dfn, dfn.scope)) is not None:
        if not _is_hooked(profile):
            setattr(dfn, METHODS[valence], run)
        return run(w, bounce) if a is None else run(a, w, bounce)
    frame = dfn_frame(dfn, a, w)
    frame.profile, frame.bounce = profile, bounce
    if profile is not None:
        profile.heat += 1
    return finish(frame)


def call_tradfn(function: Any, a: Any, w: Any) -> Any:
    """Compiled code comes here too, if it is called in a new namespace or a dfn is lending."""
    assert isinstance(function, Tradfn)
    space, body, valence = session().space, function.body, (a is not None) + (w is not None)
    profile = profile_of(body, valence)
    run = None
    if (found := _natively(profile, function, a, w)) is not None:
        return found
    if profile is not None and not (profile.native and profile.native.ripe):
        profile.definition, profile.heat = function.definition, profile.heat + 1
        if (a is None or function.definition.header.left) and not borrows(space, body.free):
            run = _linked(function, profile, space)
    if profile is not None and run is not None:
        if not _is_hooked(profile):
            setattr(function, METHODS[valence], run)
        return run(a, w, True) if a is not None else run(True) if w is None else run(w, True)
    frame = tradfn_frame(function, a, w)
    frame.profile = profile
    del a, w  # so that an argument can be updated in place
    return finish(frame, fresh=True)


def _linked(function: Tradfn, profile: Profile, space: Namespace) -> Any:
    """A tradfn's compiled code for a namespace, if it has any."""
    if (unit := profile.unit(False, space.names)) is None:
        return None
    if function.operands:
        return unit.link(function, space.names)
    space.linked = space.linked or {}
    known = space.linked.get(profile)
    if known is None or known[:2] != (unit, function):
        known = space.linked[profile] = unit, function, unit.link(function, space.names)
    return known[2]
