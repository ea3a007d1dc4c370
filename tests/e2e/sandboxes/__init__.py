"""The sandbox manager as its users meet it."""

import pytest

pytest.register_assert_rewrite("sandboxes.user")
