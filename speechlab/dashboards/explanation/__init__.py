"""Why a recording was recognised as it was."""
