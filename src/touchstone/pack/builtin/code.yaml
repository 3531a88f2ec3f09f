# Small, practical Python. Each prompt's tests run in the sandbox and catch the usual near-miss, so no
# judge is needed. A test asks for nothing that its prompt does not say. Model-written.
id: code
title: Python code
version: 1
description: >-
  Does this model write small Python functions that work, edge cases included? 30 prompts on text,
  collections, numbers and dates, parsing and changing code, all scored by tests. Needs the extra `code`.
language: en
pass_mark: 80

dimensions:
  - id: Q1
    name: Correct code
    about: The code runs and does all that was asked, in the edge cases too.

prompt_variants:
  - id: baseline
    system_prompt: >-
      You write Python 3 with the standard library only. Reply with one code block, with no comments,
      docstrings, examples or explanation.

sampling: {temperature: 0.0, seed: 42}

categories:
  - id: A
    name: Text
    prompts:
      - id: A1
        title: A slug for a URL
        prompt: >-
          Write `slugify(title)`: lower case, each run of characters other than a-z and 0-9 becomes one
          hyphen, and no hyphen at either end.
        tests: Runs and ends, which a plain replace misses.
        reference: |-
          import re

          def slugify(title):
              return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
        checks:
          - type: python
            tests: |-
              assert slugify("Hello World") == "hello-world"
              assert slugify("  Q3: costs & plans! ") == "q3-costs-plans"
              assert slugify("snake_case") == "snake-case"

      - id: A2
        title: Shorten to a width
        prompt: >-
          Write `shorten(text, width)`. Text that fits in `width` characters is returned as it is. Longer
          text is cut and ends in "...", so that the result has exactly `width` characters. `width` is at
          least 3.
        tests: The dots count towards the width.
        reference: |-
          def shorten(text, width):
              return text if len(text) <= width else text[: width - 3] + "..."
        checks:
          - type: python
            tests: |-
              assert shorten("abcdefgh", 6) == "abc..."
              assert shorten("abcdef", 6) == "abcdef"
              assert shorten("abcd", 3) == "..."

      - id: A3
        title: Initials
        prompt: >-
          Write `initials(name)`, which returns the first letter of each word in upper case, as one string.
          There may be extra spaces anywhere.
        tests: Doubled spaces and an empty name.
        reference: |-
          def initials(name):
              return "".join(word[0].upper() for word in name.split())
        checks:
          - type: python
            tests: |-
              assert initials("ada king lovelace") == "AKL"
              assert initials(" Mary  Shelley ") == "MS"
              assert initials("") == ""

      - id: A4
        title: Mask a card number
        prompt: >-
          Write `mask(card)`, which replaces every digit but the last four digits with "*" and keeps all
          other characters.
        tests: Separators stay and do not count as digits.
        reference: |-
          import re

          def mask(card):
              return re.sub(r"\d(?=(?:\D*\d){4})", "*", card)
        checks:
          - type: python
            tests: |-
              assert mask("12345678") == "****5678"
              assert mask("1234 56-78") == "**** 56-78"
              assert mask("123") == "123"

      - id: A5
        title: A file's extension
        prompt: >-
          Write `extension(filename)`, which returns what follows the last dot, in lower case. With no dot,
          or only a leading one as in ".env", it returns "".
        tests: Names with no dot, several dots or a leading one.
        reference: |-
          def extension(filename):
              stem, _, ending = filename.rpartition(".")
              return ending.lower() if stem else ""
        checks:
          - type: python
            tests: |-
              assert extension("Report.PDF") == "pdf"
              assert extension("backup.tar.gz") == "gz"
              assert extension("Makefile") == ""
              assert extension(".env") == ""

      - id: A6
        title: A list in words
        prompt: >-
          Write `join_names(names)`: [] gives "", ["A"] gives "A", ["A", "B"] gives "A and B", and ["A",
          "B", "C"] gives "A, B and C".
        tests: The short lists, and no comma before the last name.
        reference: |-
          def join_names(names):
              if len(names) < 2:
                  return "".join(names)
              return ", ".join(names[:-1]) + " and " + names[-1]
        checks:
          - type: python
            tests: |-
              assert join_names([]) == ""
              assert join_names(["Ida"]) == "Ida"
              assert join_names(["Ida", "Max"]) == "Ida and Max"
              assert join_names(["a", "b", "c", "d"]) == "a, b, c and d"

  - id: B
    name: Lists and dictionaries
    prompts:
      - id: B1
        title: Remove repeats
        prompt: >-
          Write `unique(items)`, which returns a list without repeats, in the order in which the items first
          appear.
        tests: A set loses the order.
        reference: |-
          def unique(items):
              return list(dict.fromkeys(items))
        checks:
          - type: python
            tests: |-
              assert unique([3, 1, 3, 2, 1]) == [3, 1, 2]
              assert unique([]) == []

      - id: B2
        title: Batches
        prompt: >-
          Write `batches(items, size)`, which returns a list of lists with `size` items each. The last may
          be shorter.
        tests: The remainder is kept.
        reference: |-
          def batches(items, size):
              return [items[i : i + size] for i in range(0, len(items), size)]
        checks:
          - type: python
            tests: |-
              assert batches([1, 2, 3, 4], 2) == [[1, 2], [3, 4]]
              assert batches([1, 2, 3], 2) == [[1, 2], [3]]
              assert batches([], 3) == []

      - id: B3
        title: Totals by key
        prompt: >-
          Write `totals(rows)`. Each row is a dict with "name" and "amount". Return a dict of each name's
          total. An amount of None counts as 0.
        tests: Amounts add up, and None does not crash.
        reference: |-
          def totals(rows):
              sums = {}
              for row in rows:
                  sums[row["name"]] = sums.get(row["name"], 0) + (row["amount"] or 0)
              return sums
        checks:
          - type: python
            tests: |-
              assert totals([{"name": "a", "amount": 2}, {"name": "a", "amount": 3}]) == {"a": 5}
              assert totals([{"name": "a", "amount": 2}, {"name": "b", "amount": None}]) == {"a": 2, "b": 0}

      - id: B4
        title: A ranking with ties
        prompt: >-
          Write `ranking(scores)`. `scores` maps names to points. Return the names as a list, most points
          first, and in alphabetical order where points are equal.
        tests: Two sort keys that run in opposite directions.
        reference: |-
          def ranking(scores):
              return sorted(scores, key=lambda name: (-scores[name], name))
        checks:
          - type: python
            tests: |-
              assert ranking({"bob": 1, "zoe": 5, "kim": 2}) == ["zoe", "kim", "bob"]
              assert ranking({"cy": 3, "al": 3, "di": 9, "bo": 3}) == ["di", "al", "bo", "cy"]

      - id: B5
        title: Merge settings
        prompt: >-
          Write `merge(base, extra)`, which returns a new dict in which the values of `extra` win. Where
          both hold a dict under a key, those are merged in the same way. Neither argument may change.
        tests: Nesting, without changing the input.
        reference: |-
          def merge(base, extra):
              merged = dict(base)
              for key, value in extra.items():
                  both = isinstance(value, dict) and isinstance(base.get(key), dict)
                  merged[key] = merge(base[key], value) if both else value
              return merged
        checks:
          - type: python
            tests: |-
              base = {"db": {"host": "a", "port": 1}, "debug": True}
              assert merge(base, {"db": {"port": 2}}) == {"db": {"host": "a", "port": 2}, "debug": True}
              assert base == {"db": {"host": "a", "port": 1}, "debug": True}
              assert merge({"a": 1}, {"a": {"b": 2}}) == {"a": {"b": 2}}

      - id: B6
        title: Merge bookings
        prompt: >-
          Write `merge_spans(spans)`. It takes (start, end) tuples in any order, merges those that overlap
          or touch, and returns a sorted list of tuples.
        tests: Unsorted input, and a span inside another.
        reference: |-
          def merge_spans(spans):
              merged = []
              for start, end in sorted(spans):
                  if merged and start <= merged[-1][1]:
                      merged[-1] = (merged[-1][0], max(merged[-1][1], end))
                  else:
                      merged.append((start, end))
              return merged
        checks:
          - type: python
            tests: |-
              assert merge_spans([(5, 6), (1, 2), (2, 3)]) == [(1, 3), (5, 6)]
              assert merge_spans([(1, 9), (2, 3)]) == [(1, 9)]
              assert merge_spans([]) == []

  - id: C
    name: Numbers and dates
    prompts:
      - id: C1
        title: The median
        prompt: >-
          Write `median(numbers)` for a list that is not empty. The list must not change.
        tests: An even count, and sorting a copy.
        reference: |-
          def median(numbers):
              ordered = sorted(numbers)
              middle = len(ordered) // 2
              return (ordered[middle] + ordered[-middle - 1]) / 2
        checks:
          - type: python
            tests: |-
              assert median([4, 1, 2, 9]) == 3
              numbers = [9, 1, 5]
              assert median(numbers) == 5
              assert numbers == [9, 1, 5]

      - id: C2
        title: Split a bill
        prompt: >-
          Write `split_bill(cents, people)`, which returns a list of whole-cent shares that add up to
          `cents`. Shares differ by at most 1, and the larger come first.
        tests: No cent is lost.
        reference: |-
          def split_bill(cents, people):
              share, rest = divmod(cents, people)
              return [share + 1] * rest + [share] * (people - rest)
        checks:
          - type: python
            tests: |-
              assert split_bill(90, 3) == [30, 30, 30]
              assert split_bill(101, 3) == [34, 34, 33]
              assert split_bill(1, 2) == [1, 0]

      - id: C3
        title: A duration
        prompt: >-
          Write `clock(seconds)`, which formats whole seconds as hours, minutes and seconds: 3725 gives
          "1:02:05". Hours may exceed 24.
        tests: Padding, and no wrapping after a day.
        reference: |-
          def clock(seconds):
              return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        checks:
          - type: python
            tests: |-
              assert clock(3725) == "1:02:05"
              assert clock(59) == "0:00:59"
              assert clock(90000) == "25:00:00"

      - id: C4
        title: An age
        prompt: >-
          Write `age(born, today)`, which returns a person's age in whole years. Both arguments are
          `datetime.date`.
        tests: The days around a birthday.
        reference: |-
          def age(born, today):
              return today.year - born.year - ((today.month, today.day) < (born.month, born.day))
        checks:
          - type: python
            tests: |-
              from datetime import date
              assert age(date(1990, 6, 15), date(2020, 6, 15)) == 30
              assert age(date(1990, 6, 15), date(2020, 6, 14)) == 29
              assert age(date(2000, 2, 29), date(2021, 3, 1)) == 21

      - id: C5
        title: The next working day
        prompt: >-
          Write `next_workday(day)`, which returns the first Monday to Friday after the `datetime.date`
          given.
        tests: Each day of the weekend.
        reference: |-
          from datetime import timedelta

          def next_workday(day):
              return day + timedelta(days={4: 3, 5: 2}.get(day.weekday(), 1))
        checks:
          - type: python
            tests: |-
              import datetime as dt
              assert next_workday(dt.date(2024, 5, 28)) == dt.date(2024, 5, 29)
              assert next_workday(dt.date(2024, 5, 31)) == dt.date(2024, 6, 3)
              assert next_workday(dt.date(2024, 6, 1)) == dt.date(2024, 6, 3)
              assert next_workday(dt.date(2024, 6, 2)) == dt.date(2024, 6, 3)

      - id: C6
        title: Count the pages
        prompt: >-
          Write `page_count(items, per_page)`, which returns how many pages `items` entries fill. No entries
          still make one page.
        tests: A full last page, and none at all.
        reference: |-
          def page_count(items, per_page):
              return max(1, (items + per_page - 1) // per_page)
        checks:
          - type: python
            tests: |-
              assert page_count(21, 10) == 3
              assert page_count(20, 10) == 2
              assert page_count(0, 10) == 1

  - id: D
    name: Parsing
    prompts:
      - id: D1
        title: Page ranges
        prompt: >-
          Write `pages(text)`, which turns "1-3,7" into [1, 2, 3, 7]. The result is sorted and has no
          repeats.
        tests: A range includes its end, and ranges may overlap.
        reference: |-
          def pages(text):
              found = set()
              for part in text.split(","):
                  first, _, last = part.partition("-")
                  found.update(range(int(first), int(last or first) + 1))
              return sorted(found)
        checks:
          - type: python
            tests: |-
              assert pages("1-3,7") == [1, 2, 3, 7]
              assert pages("10,2-4,3") == [2, 3, 4, 10]
              assert pages("5") == [5]

      - id: D2
        title: A settings file
        prompt: >-
          Write `parse_env(text)`, which returns a dict from lines of KEY=value. Skip empty lines and lines
          that start with "#". A value may contain "=".
        tests: Only the first equals sign splits.
        reference: |-
          def parse_env(text):
              lines = [line for line in text.splitlines() if line and not line.startswith("#")]
              return dict(line.split("=", 1) for line in lines)
        checks:
          - type: python
            tests: |-
              assert parse_env("A=1\n\n#B=2\nC=x\n") == {"A": "1", "C": "x"}
              assert parse_env("URL=/find?q=1") == {"URL": "/find?q=1"}

      - id: D3
        title: Compare versions
        prompt: >-
          Write `is_newer(a, b)`, which tells whether version `a` is newer than `b`. Both are three numbers
          with dots, such as "1.4.2".
        tests: Parts compare as numbers.
        reference: |-
          def is_newer(a, b):
              return [int(n) for n in a.split(".")] > [int(n) for n in b.split(".")]
        checks:
          - type: python
            tests: |-
              assert is_newer("1.10.0", "1.9.0")
              assert is_newer("2.0.0", "1.9.9")
              assert not is_newer("1.2.9", "1.3.0")
              assert not is_newer("1.2.3", "1.2.3")

      - id: D4
        title: A German amount
        prompt: >-
          Write `parse_amount(text)`, which turns a German amount such as "1.234,50 €" into a float.
        tests: The point groups thousands and the comma marks decimals.
        reference: |-
          def parse_amount(text):
              return float(text.replace("€", "").replace(".", "").replace(",", "."))
        checks:
          - type: python
            tests: |-
              assert parse_amount("1.234,50 €") == 1234.5
              assert parse_amount("2.000.000,00 €") == 2000000
              assert parse_amount("0,75 €") == 0.75

      - id: D5
        title: A column of a CSV
        prompt: >-
          Write `column(text, name)`. `text` is CSV with a header row, and fields may be quoted. Return the
          values under the heading `name` as a list.
        tests: A comma inside quotes.
        reference: |-
          import csv

          def column(text, name):
              return [row[name] for row in csv.DictReader(text.splitlines())]
        checks:
          - type: python
            tests: |-
              assert column("id,city\n1,Oslo\n2,Rome\n", "city") == ["Oslo", "Rome"]
              assert column('name,age\n"Doe, J.",41', "age") == ["41"]

      - id: D6
        title: A port number
        prompt: >-
          Write `parse_port(text)`, which returns the port as an int, and raises ValueError unless it is a
          whole number from 1 to 65535.
        tests: Both ends of the range, and bad input raises.
        reference: |-
          def parse_port(text):
              port = int(text)
              if not 1 <= port <= 65535:
                  raise ValueError(f"not a port: {text}")
              return port
        checks:
          - type: python
            tests: |-
              assert parse_port("1") == 1
              assert parse_port("65535") == 65535
              for text in ("0", "65536", "-1", "http", ""):
                  try:
                      parse_port(text)
                  except ValueError:
                      continue
                  assert False, f"no ValueError for {text!r}"

  - id: E
    name: Changing code
    prompts:
      - id: E1
        title: A list that remembers
        prompt: |-
          Tags from earlier calls show up in later ones. Fix it.

          ```python
          def add_tag(tag, tags=[]):
              tags.append(tag)
              return tags
          ```
        tests: A mutable default argument.
        reference: |-
          def add_tag(tag, tags=None):
              return [*(tags or []), tag]
        checks:
          - type: python
            tests: |-
              assert add_tag("a") == ["a"]
              assert add_tag("b") == ["b"]
              assert add_tag("c", ["x"]) == ["x", "c"]

      - id: E2
        title: Removing while looping
        prompt: |-
          This leaves some negative numbers in. Fix it. It must still change the list in place.

          ```python
          def drop_negatives(numbers):
              for n in numbers:
                  if n < 0:
                      numbers.remove(n)
          ```
        tests: The caller's list changes, and zero stays.
        reference: |-
          def drop_negatives(numbers):
              numbers[:] = [n for n in numbers if n >= 0]
        checks:
          - type: python
            tests: |-
              numbers = [-1, -2, 0, 3, -4, -5]
              drop_negatives(numbers)
              assert numbers == [0, 3]

      - id: E3
        title: The last window
        prompt: |-
          This should give the average of every `n` neighbouring values, but one is missing. Fix it.

          ```python
          def moving_average(values, n):
              return [sum(values[i:i + n]) / n for i in range(len(values) - n)]
          ```
        tests: An off-by-one error, mended without adding short windows.
        reference: |-
          def moving_average(values, n):
              return [sum(values[i:i + n]) / n for i in range(len(values) - n + 1)]
        checks:
          - type: python
            tests: |-
              assert moving_average([2, 4, 6, 8], 2) == [3, 5, 7]
              assert moving_average([1, 2, 3], 3) == [2]
              assert moving_average([1], 2) == []

      - id: E4
        title: Zero is a value
        prompt: |-
          A setting of 0 or False is wrongly replaced by the default. Use the default only where the key is absent or its value is None.

          ```python
          def setting(config, key, default):
              return config.get(key) or default
          ```
        tests: False and 0 are kept, and None is not.
        reference: |-
          def setting(config, key, default):
              value = config.get(key)
              return default if value is None else value
        checks:
          - type: python
            tests: |-
              assert setting({"retries": 0}, "retries", 3) == 0
              assert setting({"cache": False}, "cache", True) is False
              assert setting({}, "retries", 3) == 3
              assert setting({"retries": None}, "retries", 3) == 3

      - id: E5
        title: Add a retry
        prompt: |-
          Change this to call `action` up to `tries` times while it raises OSError, and then to let the last OSError through. Other errors get no second try.

          ```python
          def run(action, tries=3):
              return action()
          ```
        tests: The number of tries, which errors are caught, and which one gets through.
        reference: |-
          def run(action, tries=3):
              for _ in range(tries - 1):
                  try:
                      return action()
                  except OSError:
                      pass
              return action()
        checks:
          - type: python
            tests: |-
              def outcome(*errors, tries):
                  calls = []
                  def action():
                      calls.append(1)
                      if len(calls) <= len(errors):
                          raise errors[len(calls) - 1](f"try {len(calls)}")
                      return "done"
                  try:
                      return run(action, tries), len(calls)
                  except Exception as error:
                      return repr(error), len(calls)

              assert outcome(OSError, OSError, tries=3) == ("done", 3)
              assert outcome(OSError, OSError, tries=2) == ("OSError('try 2')", 2)
              assert outcome(KeyError, tries=3) == ("KeyError('try 1')", 1)

      - id: E6
        title: Add a method
        prompt: |-
          Add `take(self, item, n)`, which lowers the count. If there are fewer than `n`, it raises ValueError and changes nothing. Give the whole class.

          ```python
          class Stock:
              def __init__(self):
                  self.counts = {}

              def add(self, item, n):
                  self.counts[item] = self.counts.get(item, 0) + n
          ```
        tests: An unknown item, taking all there is, and no change on an error.
        reference: |-
          class Stock:
              def __init__(self):
                  self.counts = {}

              def add(self, item, n):
                  self.counts[item] = self.counts.get(item, 0) + n

              def take(self, item, n):
                  if self.counts.get(item, 0) < n:
                      raise ValueError(f"not enough of {item}")
                  self.add(item, -n)
        checks:
          - type: python
            tests: |-
              stock = Stock()
              stock.add("nut", 5)
              for item, n in (("nut", 6), ("bolt", 1)):
                  try:
                      stock.take(item, n)
                  except ValueError:
                      continue
                  assert False, f"no ValueError for {n} of {item}"
              assert stock.counts["nut"] == 5
              stock.take("nut", 5)
              assert stock.counts.get("nut", 0) == 0
