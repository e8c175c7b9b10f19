from tests.access.visitors import ADMIN, EVERYONE, NOBODY, OWNER, SPEAKER

ROUTES = [
    (NOBODY, "join resume upload"),
    (EVERYONE, "left withdrawn"),
    (SPEAKER, "record plan results scores live recognise takes download audio delete_take consent"),
    (SPEAKER, "leave withdraw"),
    (OWNER, "settings delete_study invitations codes poster revoke"),
    (ADMIN, "new_study record_self"),
]
