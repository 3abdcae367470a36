# Handlebars, Mustache, Nunjucks, and the wrappers that projects put around them
language: typescript
behaviours:
  mustache_template: ["handlebars*.compile", "*Handlebars.compile", "*handlebars.compile", "nunjucks.compile"]
  fill: ["*.*.render", "mustache.render", "nunjucks.renderString"]
