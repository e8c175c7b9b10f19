from tests.access.visitors import CURATOR, OWNER, SIGNED_IN, STUDENT, VIEWER

ROUTES = [
    (SIGNED_IN, "home"),
    (VIEWER, "study live compare growth sweep runs run progress speakers speaker result cell"),
    (VIEWER, "explain explain_working explain_heard report results_json transcripts ref_trn hyp_trn"),
    (VIEWER, "predictions_csv listening listening_audio"),
    (
        STUDENT,
        "new_run ask compare_published run_size again_run reproduce_run cancel_run keep_run delete_run",
    ),
    (STUDENT, "import_results cancel_sweep measure_speakers"),
    (CURATOR, "report_with_audio template_set ask_for_words"),
    (VIEWER, "listening_tests listen blind_take"),
    (STUDENT, "test_recogniser"),
    (OWNER, "end_listening add_alias"),
]
EMPTY_HERE = "blind_take add_alias explain_heard listening listening_audio"
