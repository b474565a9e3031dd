#!/bin/sh
# Any address is admitted: only Home Assistant and other add-ons can reach the port, unless it has
# been opened on the add-on's configuration page.
exec /opt/turnkeeper/bin/turnkeeper wyoming --uri tcp://0.0.0.0:10301 --allow 0.0.0.0/0 \
    --options-file /data/options.json --supervisor "${SUPERVISOR_API:-http://supervisor}"
