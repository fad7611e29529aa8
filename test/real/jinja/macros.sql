{% macro pair(a, b=a ~ '!') %}{{ a }}/{{ b }}{% endmacro %}
{% macro rest(a) %}{{ a }} {{ varargs }} {{ kwargs }}{% endmacro %}
{% macro typed(a: str, b: Dict[str, int] = {}) -%} {{ a }}{{ b }} {%- endmacro %}
{% macro give(value) %}lost{{ return(value) }}lost{% endmacro %}
{% macro find(items) %}{% for x in items %}{% if x > 1 %}{% do return(x) %}{% endif %}{% endfor %}none{% endmacro %}
{% macro buried() %}{% set x = 1 + return([1]) %}{% endmacro %}
{% macro captured() %}{% set x %}{{ return(2) }}{% endset %}no{% endmacro %}
{% macro wrap(times=1) %}<{% for i in range(times) %}{{ caller() }}{% endfor %}>{% endmacro %}
{% macro each(items) %}{% for x in items %}{{ caller(x, y=2) }}{% endfor %}{% endmacro %}
{% macro maybe() %}{{ caller() if caller else 'alone' }}{% endmacro %}
{% macro through() %}{% call wrap() %}{{ return("r") }}{% endcall %}after{% endmacro %}
{% macro factorial(n) %}{{ return(1 if n < 2 else n * factorial(n - 1)) }}{% endmacro %}
{% macro push(items) %}{% do items.append(9) %}{% endmacro %}
{% macro peek() %}{{ n }}{{ local }}{% endmacro %}
{% macro strict() %}{{ nope.x }}{% endmacro %}
{% macro fresh(items=[]) %}{% do items.append(1) %}{{ items }}{% endmacro %}
{% macro own(n=n) %}[{{ n }}]{% endmacro %}
{% macro later(a=b, b=2) %}{{ a }}{{ b }}{% endmacro %}
