/**
 * The flags of the held-out set that are false: what they call lost is still checked in another form.
 * Model-labelled from the releases' diffs. Of the many new `type: ignore`, `noqa` and like marks, only some were read.
 */
export const FALSE_ALARMS: [beginning: string, why: string][] = [
  ['traitlets 5.1.1 traitlets/tests/test_traitlets_enum.py:83', 'Two branches by version became one.'],
  ['traitlets 5.2.0 traitlets/config/tests/test_configurable.py:708', '`assertLogs` became `capsys`.'],
  ['tornado 6.4 tornado/test/autoreload_test.py:', 'It was rewritten as `test_reload`.'],
  ['github.com/spf13/cast v1.5.0 cast_test.go:', 'The assertions moved to another library.'],
  [
    'org.apache.commons:commons-text 1.11.0 src/test/java/org/apache/commons/text/StringEscapeUtilsTest.java:',
    'An exception that was caught to call `fail` is now thrown.',
  ],
];
