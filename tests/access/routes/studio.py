from tests.access.visitors import ADMIN, EVERYONE, NOBODY, OWNER, SIGNED_IN, SPEAKER

ROUTES = [
    (NOBODY, "join resume paste_link upload prompt_file"),
    (EVERYONE, "who left withdrawn"),
    (SPEAKER, "record plan standing results scores live recognise takes download audio delete_take"),
    (SPEAKER, "presence done add_code consent leave withdraw"),
    (SIGNED_IN, "word_list"),
    (OWNER, "settings delete_study invitations invitation codes participants poster revoke"),
    (OWNER, "languages translation translation_table preview prompt_files change_prompt_file"),
    (ADMIN, "new_study record_self"),
]
