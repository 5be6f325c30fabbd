"""Reading, assigning and deleting attributes."""

from __future__ import annotations

import ast
from typing import TypeGuard

from shapecheck.algebra.shapes import Shape
from shapecheck.interpreter import externals, modules, unknowns
from shapecheck.interpreter.frames import Frame, Handler, Raised
from shapecheck.interpreter.joining import join
from shapecheck.interpreter.protocols import (
    NATIVE_CLASSES,
    PROTOCOLS,
    ClassHooks,
    array_protocol,
    common_array_protocol,
)
from shapecheck.interpreter.semantics import (
    builtin_members,
    calls,
    exceptions,
    flow,
    havoc,
    mappings,
    names,
    subtyping,
    text,
)
from shapecheck.interpreter.values import (
    MISSING,
    OPEN,
    Choice,
    Class,
    Descriptor,
    Dict,
    External,
    Function,
    Instance,
    Lazy,
    Method,
    Module,
    Mutable,
    Native,
    Super,
    Test,
    Unknown,
    Value,
    alternatives,
)


def get(f: Frame, owner: Value, name: str) -> Value:
    value = find(f, owner, name)
    if type(value) is Choice:
        if exceptions.is_caught(f, AttributeError):
            flow.branch(
                f, mappings.presence(f, value), lambda: None, lambda: exceptions.throw(AttributeError)
            )
        value = flow.without(f, value, MISSING)
    if value is MISSING and type(owner) is Choice and common_array_protocol(owner):
        owner = alternatives(owner)[0]
    if value is MISSING and (array := array_protocol(owner)):
        return array.missing_attribute(f, owner, name)
    return exceptions.refuse(f, AttributeError) if value is MISSING else value


def find(f: Frame, owner: Value, name: str) -> Value:
    """The attribute, MISSING, or a choice of the two."""
    if type(owner) is Instance:
        if (
            type(owner.cls) is Class
            and owner.cls.intercepts
            and not _in_own_hook(f, owner, "__getattribute__")
        ):
            value = _by_hook(f, special(f, owner, "__getattribute__"), name)
        else:
            value = of_instance(f, owner, name)
        if value is MISSING or type(value) is Choice:
            return _fall_back(f, owner, name, value)
        return value
    if type(owner) is External:
        return _of_external(f, owner, name)
    if (kind := type(owner)) in PROTOCOLS and kind is not Shape:
        return PROTOCOLS[kind].attribute(f, owner, name)
    if type(owner) is Unknown:
        return _of_unknown(f, owner, name)
    if type(owner) is Choice:
        return _of_choice(f, owner, name)
    if type(owner) is Class:
        return _of_class(f, owner, name)
    if type(owner) is Module:
        return _of_module(f, owner, name)
    if type(owner) is Super:
        return _of_super(f, owner, name)
    if type(owner) is Function or type(owner) is Method:
        return _of_function(f, owner, name)
    return builtin_members.of_value(f, owner, name)


def inherited(f: Frame, cls: Class, name: str, start: int = 0) -> Value:
    """What the first class in the order that defines `name` holds, unbound. Builtin bases are skipped."""
    for base in cls.mro[start:] if start else cls.mro:
        if type(base) is Class:
            value = base.cells.get(name, MISSING)
            if value is not MISSING:
                return value if type(value) is Function else names.current(f, value)
    return MISSING


def defines(cls: Class, name: str) -> bool:
    return any(type(base) is Class and name in base.cells for base in cls.mro)


def user_class(value: Value) -> Class | None:
    """The value's class, if we have its source."""
    if type(value) is Instance:
        return value.cls if type(value.cls) is Class else None
    protocol = PROTOCOLS.get(type(value))
    return protocol.user_class(value) if protocol else None


def hooks_of(value: Value) -> ClassHooks | None:
    return value.cls.hooks if type(value) is Instance and type(value.cls) is Class else None


def special(f: Frame, owner: Value, name: str) -> Value:
    """A special method that the value's class defines in source, bound; or MISSING."""
    cls = user_class(owner)
    if cls is None:
        return MISSING
    value = inherited(f, cls, name)
    return value if value is MISSING else bound(f, value, owner, cls)


def bound(f: Frame, value: Value, instance: Value, cls: Value) -> Value:
    """What a class's attribute gives when read from an instance, or, if that is None, from the class."""
    if type(value) is Function or type(value) is Native:
        return value if instance is None else Method(value, instance)
    if type(value) is Descriptor:
        if value.kind == "staticmethod":
            return value.function
        if value.kind == "classmethod":
            return Method(value.function, cls)
        return value if instance is None else calls.call(f, value.function, (instance,), {})
    if type(value) is Instance and (getter := special(f, value, "__get__")) is not MISSING:
        return calls.call(f, getter, (instance, cls), {})
    if type(value) is Choice:
        return flow.distribute(f, value, lambda option: bound(f, option, instance, cls))
    return value


def of_instance(f: Frame, owner: Instance, name: str) -> Value:
    """`object.__getattribute__`."""
    cls = owner.cls
    if f.ctx.read_set:
        f.ctx.read_set.attributes.add(name)
    own = owner.cells.get(name, MISSING)
    if own is not MISSING:
        if type(own) not in names.INDIRECT:
            return own
        own = f.resolve(own)
        if own is not MISSING and not (type(own) is Choice and MISSING in alternatives(own)):
            return own
    if name == "__class__":
        return cls
    if name == "__dict__":
        return builtin_members.view_of(owner)
    if name == "__module__":
        return find(f, cls, name)
    value = inherited(f, cls, name) if type(cls) is Class else MISSING
    if OPEN in owner.cells and type(value) not in (Function, Descriptor, Native):
        if value is MISSING and type(own) is Choice and type(own.then) is Unknown and own.then.why:
            return own
        value = _unseen_attribute(f, owner, name, sure=value is not MISSING)
    elif value is not MISSING:
        cached = type(value) is Descriptor and value.kind == "cached_property"
        value = bound(f, value, owner, cls)
        if cached:
            f.write(owner, name, value)
    else:
        value = builtin_members.of_instance(f, owner, name)
    return value if own is MISSING else _filled(f, own, value)


def _filled(f: Frame, value: Value, fallback: Value) -> Value:
    return flow.map_choice(f, value, lambda option: fallback if option is MISSING else option)


def _unseen_attribute(f: Frame, owner: Mutable, name: str, *, sure: bool = False) -> Value:
    why = (f"{name} is set by code that was not followed", f.site)
    value: Value = Unknown(parents=(owner,), name=name, why=why)
    value = value if sure else Choice(Test(), value, MISSING)
    f.write(owner, name, value)
    return value


def _fall_back(f: Frame, owner: Instance, name: str, value: Value) -> Value:
    """`__getattr__`, or the chance that code which we have not seen supplies the attribute."""
    present = mappings.presence(f, value)
    if present is True:
        return value
    hook = special(f, owner, "__getattr__")
    if (
        hook is not MISSING
        and _may_supply(owner, hook, name)
        and not _in_own_hook(f, owner, "__getattr__", name)
    ):
        return flow.branch(
            f, present, lambda: flow.without(f, value, MISSING), lambda: _by_hook(f, hook, name)
        )
    incomplete = type(owner.cls) is not Class or not owner.cls.complete
    return _unseen_attribute(f, owner, name) if value is MISSING and incomplete else value


def _may_supply(owner: Instance, getter: Value, name: str) -> bool:
    hooks, function = hooks_of(owner), getattr(getter, "function", None)
    return not hooks or type(function) is not Function or hooks.may_supply(function, name)


def _in_own_hook(f: Frame, owner: Instance, hook: str, name: str | None = None) -> bool:
    arguments = list(f.arguments.values())
    return bool(
        f.function and f.function.name == hook and arguments[:1] == [owner] and name in (None, arguments[-1])
    )


def _by_hook(f: Frame, hook: Value, name: str) -> Value:
    """Calls `__getattr__` or the like. Where that raises AttributeError, the attribute is MISSING."""
    result = Mutable({"value": MISSING})

    def step() -> None:
        f.write(result, "value", calls.call(f, hook, (name,), {}))

    def handle(raised: Raised) -> None:
        if type(raised.error) is not Instance:
            raise Raised
        if subtyping.is_subclass(raised.error.cls, AttributeError) is not True:
            raise raised

    exceptions.catching(f, Handler((AttributeError,)), [step], handle, lambda: None, may_raise_unseen=False)
    return f.resolve(result.cells.get("value", MISSING))


def _of_external(f: Frame, owner: External, name: str) -> Value:
    if name == "__dict__":
        return variables_of(f, owner)
    if name == "__module__" and owner in NATIVE_CLASSES:
        return owner.name.rpartition(".")[0]
    if name in ("__module__", "__name__", "__qualname__"):
        return subtyping.name_of(owner) if owner in NATIVE_CLASSES else Unknown(str)
    return externals.resolve(f, f"{owner.name}.{name}")


def _of_unknown(f: Frame, owner: Unknown, name: str) -> Value:
    written = f.resolve(owner.cells.get(name, MISSING))
    if mappings.presence(f, written) is True:
        return written
    f.ctx.control.may_raise += 1
    value = f.ctx.domain.unknown_attribute(f, owner, name)
    if value is MISSING:
        value = f.resolve(unknowns.member(owner, name, name))
    value = Choice(Test(("has", owner, name), (owner,)), value, MISSING)
    return _filled(f, written, f.resolve(value))


def _of_choice(f: Frame, owner: Choice, name: str) -> Value:
    if (array := common_array_protocol(owner)) and not array.may_change(name):
        return find(f, unknowns.collapsed(f.ctx.knowledge, owner), name)
    if all(type(option) is Shape for option in alternatives(owner)):
        return find(f, unknowns.collapsed(f.ctx.knowledge, owner), name)
    if owner.then is None or owner.otherwise is None:
        test, other = (~owner.test, owner.otherwise) if owner.then is None else (owner.test, owner.then)
        return join(test, find(f, f.resolve(other), name), MISSING)
    return flow.distribute(f, owner, lambda option: find(f, option, name))


def _of_class(f: Frame, cls: Class, name: str) -> Value:
    value = inherited(f, cls, name)
    if value is not MISSING and name != "__name__":
        return bound(f, value, None, cls)
    match name:
        case "__name__" | "__qualname__":
            return cls.name if value is MISSING else value
        case "__module__":
            return cls.module.name
        case "__mro__":
            return (*cls.mro, object)
        case "__bases__":
            return cls.bases or (object,)
        case "__dict__":
            return builtin_members.view_of(cls)
        case "__class__":
            return cls.metaclass or type
        case "__doc__":
            return ast.get_docstring(cls.node, clean=False) if cls.node else None
    if type(cls.metaclass) is Class and (value := inherited(f, cls.metaclass, name)) is not MISSING:
        return bound(f, value, cls, cls.metaclass)
    value = builtin_members.of_class(cls, name)
    return _unseen_attribute(f, cls, name) if value is MISSING and not cls.complete else value


def _of_module(f: Frame, module: Module, name: str) -> Value:
    value = modules.member(f, module, name)
    if value is not MISSING:
        return names.current(f, value)
    if name == "__dict__":
        return variables_of(f, module)
    hook = modules.global_value(f, module, "__getattr__")
    if hook is not MISSING:
        return _by_hook(f, hook, name)
    stars = module.source.outline.stars if module.lazy else module.stars
    return _unseen_attribute(f, module, name) if OPEN in module.cells or stars else MISSING


def variables_of(f: Frame, module: Module | External) -> Value:
    """Its `__dict__`."""
    if isinstance(module, External) or module.lazy or module.stars:
        variables = Instance(externals.stub_class(f, "builtins._Variables"))
        variables.cells["_module"] = module
        return variables
    return variables_in_order(f, module)


def variables_in_order(f: Frame, module: Module) -> Dict:
    for name, value in list(module.cells.items()):
        if type(value) is Lazy:
            f.write(module, name, names.current(f, value))
    return builtin_members.view_of(module)


def module_named(f: Frame, name: Value) -> Value:
    if name == "__main__":
        return f.ctx.imports.modules[f.ctx.source.path]
    if not isinstance(name, str):
        return Unknown()
    loaded = (
        module for module in f.ctx.imports.modules.values() if type(module) is Module and module.name == name
    )
    return next(loaded, None) or modules.import_module(f, name)


def _of_super(f: Frame, proxy: Super, name: str) -> Value:
    receiver = proxy.receiver
    cls = receiver if type(receiver) is Class and proxy.after in receiver.mro else subtyping.type_of(receiver)
    if type(cls) is not Class or proxy.after not in cls.mro:
        return Unknown()
    value = inherited(f, cls, name, cls.mro.index(proxy.after) + 1)
    if value is not MISSING:
        if name == "__init_subclass__" and type(value) is Function:
            return Method(value, cls)
        return bound(f, value, None if receiver is cls else receiver, cls)
    if array := array_protocol(receiver):
        return array.attribute(f, receiver, name, own_class=False)
    if receiver is cls:
        value = builtin_members.of_class(cls, name)
    elif type(receiver) is Instance:
        value = builtin_members.of_instance(f, receiver, name)
    else:
        # A class, in a method of its metaclass.
        return Unknown(name=name)
    return Unknown(name=name) if value is MISSING and not cls.complete else value


def _of_function(f: Frame, owner: Function | Method, name: str) -> Value:
    if name == "__call__":
        return owner
    if isinstance(owner, Method):
        fields = {"__self__": owner.receiver, "__func__": owner.function}
        return fields[name] if name in fields else find(f, owner.function, name)
    if name in owner.cells:
        return f.resolve(owner.cells[name])
    match name:
        case "__name__":
            return owner.name
        case "__qualname__":
            return f"{owner.owner.name}.{owner.name}" if owner.owner else owner.name
        case "__module__":
            return owner.scope.module.name
        case "__doc__":
            return None if isinstance(owner.node, ast.Lambda) else ast.get_docstring(owner.node, clean=False)
        case "__code__":
            from shapecheck.interpreter.stdlib.introspection import code_of

            return code_of(owner)
        case "__get__":
            return Native(name, lambda f, instance, cls=None: bound(f, owner, instance, cls))
    return Unknown() if name.startswith("__") and name != "__wrapped__" else MISSING


def assign(f: Frame, owner: Value, name: str, value: Value) -> None:
    """Assigning MISSING deletes."""
    kind = type(owner)
    if type(owner) is Instance and value is not MISSING and _is_plain(cls := owner.cls, name):
        if cls.hooks:
            cls.hooks.assigning(f, owner, name, value)
        f.write(owner, name, value)
    elif type(owner) is Instance:
        hook = special(f, owner, "__delattr__" if value is MISSING else "__setattr__")
        if hook is MISSING:
            assign_plainly(f, owner, name, value)
        else:
            calls.call(f, hook, (name,) if value is MISSING else (name, value), {})
    elif kind in PROTOCOLS:
        PROTOCOLS[kind].assign(f, owner, name, value)
    elif type(owner) is Choice:
        flow.distribute(f, owner, lambda option: assign(f, option, name, value))
    elif type(owner) is External:
        f.write(f.ctx.settings, f"{owner.name}.{name}", value)
    elif type(owner) is Function and name in ("__defaults__", "__kwdefaults__"):
        owner.defaults = {parameter: Unknown(name=parameter) for parameter in owner.defaults}
    elif isinstance(owner, (Class, Function, Module, Unknown)):
        if type(owner) is Module:
            modules.global_value(f, owner, name)
        f.write(owner, name, value)


def _is_plain(cls: Class | type, name: str) -> TypeGuard[Class]:
    """Whether no class intercepts an assignment, as in nearly every line of a constructor."""
    if type(cls) is not Class or name[:2] == "__":
        return False
    for base in cls.mro:
        if type(base) is Class and (name in base.cells or "__setattr__" in base.cells):
            return False
    return True


def assign_plainly(f: Frame, owner: Instance, name: str, value: Value) -> None:
    """`object.__setattr__`, and the hooks of the class."""
    cls = owner.cls
    if type(cls) is Class:
        if name not in owner.cells and _assign_by_descriptor(f, owner, cls, name, value):
            return
        if cls.hooks:
            cls.hooks.assigning(f, owner, name, value)
    if name == "__class__":
        havoc.forget(f, [owner])
        owner.cls = value if type(value) is Class else object
    elif name == "__dict__" and value is owner and type(owner.payload) is Dict:
        owner.cells = owner.payload.cells
    elif name == "__dict__":
        for key, item in list(mappings.entries_of(f, value).items()):
            f.write(owner, key, item)
    else:
        f.write(owner, name, value)


def _assign_by_descriptor(f: Frame, owner: Instance, cls: Class, name: str, value: Value) -> bool:
    for base in cls.mro:
        if type(base) is Class and name in base.cells:
            break
    else:
        return False
    descriptor = inherited(f, cls, name)
    if type(descriptor) is Descriptor and descriptor.kind == "property":
        if descriptor.setter is None:
            # The hooks take the value before Python would look for a setter.
            return not cls.hooks
        if value is not MISSING:
            calls.call(f, descriptor.setter, (owner, value), {})
        return True
    setter = special(f, descriptor, "__set__")
    if setter is not MISSING:
        calls.call(f, setter, (owner, value), {})
    return setter is not MISSING


def delete(f: Frame, owner: Value, name: str) -> None:
    assign(f, owner, name, MISSING)


def assign_unknown_name(f: Frame, owner: Value, unknown: Value, value: Value) -> None:
    """`setattr` with a name that is not known may have replaced any attribute that starts as it does."""
    prefix = text.outline(unknown).partition("?")[0]
    for option in alternatives(owner):
        if type(option) is Unknown:
            havoc.forget_members(f, option)
        elif isinstance(option, (Instance, Class, Module)):
            hooks = hooks_of(option)
            if hooks and type(option) is Instance:
                hooks.assigning_unnamed(f, option, value)
            reserved = (hooks or ClassHooks).reserved
            for name, old in list(option.cells.items()):
                if not isinstance(name, str) or not name.startswith(prefix) or name in reserved:
                    continue
                if type(option) is Instance or type(old) not in (Function, Descriptor, Lazy):
                    f.write(option, name, MISSING if type(option) is Instance else Unknown())
            f.write(option, OPEN, True)
