# moment, dayjs, luxon and date-fns
language: typescript

sources:
  - {kind: time, call: ["moment", "moment.utc", "moment-timezone", "moment-timezone.utc", "dayjs", "dayjs.utc", "dayjs.tz"],
     unless_argument: 0}
  - {kind: time, call: ["moment.tz", "moment-timezone.tz"], unless_argument: 1}
  - {kind: time, call: ["luxon.DateTime.now", "moment.now"]}
  - {kind: time, call: ["luxon.DateTime.local", "luxon.DateTime.utc"], unless_argument: 1}
  - kind: time
    about: the time since then is worked out here
    call: ["*.fromNow", "*.toNow", "*.toRelative", "*.diffNow", "date-fns*.formatDistanceToNow*"]
  - {kind: date, call: ["date-fns*.startOfToday", "date-fns*.startOfTomorrow", "date-fns*.startOfYesterday",
                        "date-fns*.endOfToday"]}

behaviours:
  same: ["moment", "moment.utc", "moment.tz", "moment-timezone", "moment-timezone.tz", "dayjs", "dayjs.utc",
         "luxon.DateTime.fromJSDate", "luxon.DateTime.fromMillis", "luxon.DateTime.fromISO", "date-fns*.add*",
         "date-fns*.sub*", "date-fns*.toZonedTime", "date-fns*.utcToZonedTime", "date-fns*.parseISO"]
  strftime: ["clock.format", "clock.toFormat"]
  iso_format: ["clock.toISO", "clock.toSQL"]
  locale_date: "clock.luxon.toLocaleString"
  truncate: ["clock.startOf", "clock.endOf"]
  format_clock: ["date-fns*.format", "date-fns/format", "date-fns*.formatDate", "date-fns*.lightFormat"]
  format_in_zone: "date-fns*.formatInTimeZone"
  format_iso: ["date-fns*.formatISO", "date-fns/formatISO"]
  daily: ["date-fns*.startOfDay", "date-fns*.startOfWeek", "date-fns*.startOfMonth", "date-fns*.startOfYear",
          "date-fns*.endOfDay", "date-fns*.endOfWeek", "date-fns*.endOfMonth", "date-fns*.getYear", "date-fns*.getMonth"]
