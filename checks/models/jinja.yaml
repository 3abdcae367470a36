# Inside a template, an unbound name is `jinja.NAME` and a filter is `jinja.filter.NAME`.
sources:
  - {kind: time, call: ["jinja.now", "jinja.utcnow", "jinja.current_time", "jinja.get_current_time"]}
  - {kind: time, call: "jinja.strftime_now", format: 0}
  - {kind: date, call: "jinja.today"}
  - {kind: random, call: ["jinja.uuid", "jinja.filter.random", "jinja.filter.shuffle"]}

behaviours:
  jinja_template: ["jinja2.Template", "jinja2.*.Template"]
  jinja_string: "*.from_string"
  jinja_include: "jinja.include"
  jinja_block: "jinja.block"
  template_file: "*.get_template"
  render_file: ["flask.render_template", "django.template.loader.render_to_string"]
  fill: ["*.render", "*.render_async", "flask.render_template_string", "chevron.render", "pystache.render"]
  same: ["jinja.filter.trim", "jinja.filter.safe", "jinja.filter.indent", "jinja.filter.default", "jinja.filter.upper",
         "jinja.filter.lower", "jinja.filter.string", "jinja.filter.e"]
  sort: "jinja.filter.sort"
  items: "jinja.filter.items"
  sorted_items: "jinja.filter.dictsort"
  list: ["jinja.filter.list", "jinja.filter.unique", "jinja.filter.reverse"]
  join: "jinja.filter.join"
  length: ["jinja.filter.length", "jinja.filter.count"]
  format_clock: ["jinja.filter.strftime", "jinja.filter.date", "jinja.filter.timestamp_custom"]
