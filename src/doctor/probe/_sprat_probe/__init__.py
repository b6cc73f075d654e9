"""The probe of `sprat doctor`. Each layer imports only from those below it:

boot     waits for imports, and installs the hooks
hooks    each wraps one part of a library, and knows no other hook
measure  closer looks, which hooks start, and what --apply changes
core     what is known of the script, and the way to the watcher
tuning   sprat's own worker tuner, which the build copies in
"""
