from gittrail.cli.declare import LazyGroup

command = LazyGroup(__name__, name="profiles", help="See the profiles that requests are routed to.")
