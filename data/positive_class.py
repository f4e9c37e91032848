"""The setting `positive`, which makes another class of an image dataset the positive one."""

from data.order import DataError, Order


def positive_class(order: Order, default: int, classes: int) -> tuple[int, str]:
    """The class's number, and a caveat unless it is the paper's."""
    chosen = order.options.get("positive")
    if chosen is None or chosen == default:
        return default, ""
    if chosen not in range(classes):
        raise DataError(
            f"positive={chosen}, but {order.name} has the classes 0 to {classes - 1}; "
            "choose one of those, or leave this dataset out of `datasets`"
        )
    return chosen, f"another positive class ({chosen})"
