from gittrail.cli.declare import LazyGroup

command = LazyGroup(__name__, name="glossary", help="Check wording against the project's glossary.")
