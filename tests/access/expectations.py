"""Who may use each route. A route that is not listed here fails the walk."""

OUTSIDERS = {"anonymous", "contributor", "other contributor"}
ADMIN = {"administrator"}
OWNER = ADMIN | {"owner"}
CURATOR = OWNER | {"curator"}
VIEWER = CURATOR | {"viewer"}
SIGNED_IN = VIEWER | {"other curator"}
EVERYONE = SIGNED_IN | OUTSIDERS
SPEAKER = {"contributor"}
NOBODY = set()


def _each(visitors, app, names):
    return {f"{app}:{name}": visitors for name in names.split()}


EXPECTED = {
    # The walk has no real token, so a route that takes one must let nobody in.
    **dict.fromkeys(
        ["accounts:setup", "studio:join", "studio:resume", "studio:upload", "curation:join"], NOBODY
    ),
    **_each(EVERYONE, "accounts", "login admin-login"),
    **_each(SIGNED_IN, "accounts", "logout password"),
    **_each(EVERYONE, "operations", "health"),
    **_each(ADMIN, "operations", "status retry"),
    **_each(VIEWER, "corpus", "audio"),
    **_each(EVERYONE, "studio", "left withdrawn"),
    **_each(SPEAKER, "studio", "record plan results scores live recognise takes download audio"),
    **_each(SPEAKER, "studio", "delete_take consent leave withdraw"),
    **_each(OWNER, "studio", "settings delete_study invitations codes poster revoke"),
    **_each(ADMIN, "studio", "new_study record_self"),
    **_each(VIEWER, "curation", "recordings workbench clip queue log coverage speaker"),
    **_each(CURATOR, "curation", "bulk edit undo ask merge"),
    **_each(OWNER, "curation", "erase members"),
    **_each(VIEWER, "exchange", "index"),
    **_each(CURATOR, "exchange", "receive upload discard export release"),
    **_each(ADMIN, "exchange", "new"),
    **_each(VIEWER, "lab", "index listen run reduction"),
    **_each(CURATOR, "lab", "add_noise remove_noise start_reduction"),
    **_each(SIGNED_IN, "dashboards", "home"),
    **_each(
        VIEWER, "dashboards", "study live compare growth sweep runs run progress speakers speaker result"
    ),
    **_each(VIEWER, "dashboards", "cell explain explain_working explain_heard report results_json"),
    **_each(VIEWER, "dashboards", "transcripts ref_trn hyp_trn predictions_csv"),
    **_each(CURATOR, "dashboards", "new_run run_size again_run reproduce_run cancel_run keep_run delete_run"),
    **_each(CURATOR, "dashboards", "report_with_audio template_set"),
    **_each(EVERYONE, "api", "openapi-json"),
    **_each(NOBODY, "api", "api-root unknown"),
    **_each(SIGNED_IN, "api", "tokens list_studies"),
    "api:revoke": {"viewer"},  # whose token it is
    **_each(VIEWER, "api", "read_study list_speakers recognise list_recordings read_recording read_audio"),
    **_each(VIEWER, "api", "list_runs read_run read_results list_predictions codec recognise_stream"),
    **_each(CURATOR, "api", "download_template_set upload start_run cancel_run"),
    **_each(ADMIN, "api", "create_study"),
}

EMPTY_HERE = {"lab:reduction", "dashboards:explain_heard"}
"""The walk's run has nothing at these, so it checks only that they refuse."""
