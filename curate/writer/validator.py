"""The one call to Great Expectations. It imports nothing of curate's, as it may run in a second process."""

import os
from collections.abc import Mapping

import pandas as pd

# An expectation's name after `ExpectColumnValues`, and its arguments.
Expected = tuple[str, Mapping[str, object]]


def validate(
    frame: pd.DataFrame, expected: Mapping[str, Expected]
) -> dict[str, tuple[int, list[int]] | None]:
    """For each column: None if it passes, or how many rows fail and the positions of some."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(config, mode="ephemeral")
    asset = context.data_sources.add_pandas("curate").add_dataframe_asset("rules")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    expectations = [
        getattr(gx.expectations, f"ExpectColumnValues{name}")(column=column, **arguments)
        for column, (name, arguments) in expected.items()
    ]
    outcomes = batch.validate(gx.ExpectationSuite("rules", expectations), result_format="SUMMARY").results
    return {
        each.expectation_config.kwargs["column"]: None
        if each.success
        # An expectation that could not be computed has no counts, and fails for every row.
        else (
            each.result.get("unexpected_count", len(frame)),
            each.result.get("partial_unexpected_index_list", []),
        )
        for each in outcomes
    }
