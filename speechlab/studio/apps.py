from django.apps import AppConfig


class StudioConfig(AppConfig):
    name = "speechlab.studio"

    def ready(self) -> None:
        from speechlab.corpus import events
        from speechlab.studio import prompt_files

        events.listing_files.connect(prompt_files.listing)
