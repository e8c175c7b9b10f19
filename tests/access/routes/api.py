from tests.access.visitors import ADMIN, CURATOR, EVERYONE, NOBODY, SIGNED_IN, STUDENT, VIEWER

ROUTES = [
    (EVERYONE, "openapi-json"),
    (NOBODY, "api-root unknown"),
    (SIGNED_IN, "tokens list_studies"),
    ({"viewer"}, "revoke"),  # whose token it is
    (VIEWER, "read_study list_speakers recognise list_recordings read_recording read_audio"),
    (VIEWER, "list_runs read_run read_results list_predictions codec recognise_stream"),
    (VIEWER, "list_kept recognise_kept"),
    (CURATOR, "download_template_set upload"),
    (STUDENT, "start_run cancel_run import_results"),  # The run is the student's own.
    (ADMIN, "create_study"),
]
