"""Records the results of pytest and unittest, in the form that records.rs reads."""

import functools
import os
import sys
import time
from _json import encode_basestring_ascii

VARIABLE = "PERIGEE_TEST_RECORDS"
FOLDER = os.path.dirname(__file__)
MAX_TITLE = 4096
WEIGHTS = {None: 0, "passed": 1, "skipped": 2, "failed": 3}


def quote(text):
    """Writes text as JSON. The json module is not imported, since a project may have its own."""
    return encode_basestring_ascii(str(text)[:MAX_TITLE].encode("utf-8", "replace").decode())


class Recording:
    """One run. While it lasts, its tests and the runners that they start see no hook."""

    def __init__(self, runner):
        self.folder = os.environ[VARIABLE]
        self.process = os.getpid()
        name = "{:017.0f}-{}".format(time.time() * 1e6, self.process)
        self.path = os.path.join(self.folder, name)
        self.tests = {}
        self.load_errors = []
        self.is_whole = False
        begin = '{{"begin":{{"runner":"{}","directory":{},"cargo_package":{}}}}}\n'
        package = os.environ.get("CARGO_MANIFEST_DIR")
        with open(self.path, "x") as file:
            file.write(
                begin.format(runner, quote(os.getcwd()), quote(package) if package else "null")
            )
        del os.environ[VARIABLE]
        self.python_path = os.environ.pop("PYTHONPATH", "")
        own_paths = [path for path in self.python_path.split(os.pathsep) if path != FOLDER]
        if any(own_paths):
            os.environ["PYTHONPATH"] = os.pathsep.join(own_paths)

    @classmethod
    def begin(cls, runner):
        try:
            return cls(runner)
        except (KeyError, OSError):
            return None

    def note(self, test, status):
        """Keeps the worst status of a test, which is a tuple of its file, id and name."""
        if WEIGHTS[status] > WEIGHTS[self.tests.get(test)]:
            self.tests[test] = status

    def has_failures(self):
        return bool(self.load_errors) or "failed" in self.tests.values()

    def end(self):
        if os.getpid() != self.process:
            return
        os.environ[VARIABLE] = self.folder
        if self.python_path:
            os.environ["PYTHONPATH"] = self.python_path
        if self.is_whole:
            try:
                with open(self.path, "a") as file:
                    file.writelines(self.lines())
            except OSError:
                # Perigee finds the record cut off, and says so.
                pass

    def lines(self):
        current = None
        for (file, title, name), status in self.tests.items():
            if file != current:
                current = file
                yield '{{"file":{}}}\n'.format(quote(file) if file else "null")
            yield '{{"test":["{}",{},{}]}}\n'.format(status, quote(title), quote(name))
        for name in self.load_errors:
            yield '{{"load_error":{}}}\n'.format(quote(name))
        yield '"end"\n'


class PytestPlugin:
    """Under xdist it runs in the controller, which is sent every worker's reports."""

    def __init__(self, recording, config):
        self.recording = recording
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.was_stopped = False

    def test_of(self, node_id):
        file, _, title = node_id.partition("::")
        name = title.partition("[")[0].rpartition("::")[2]
        return os.path.join(self.root, file), title or file, name or file

    def pytest_collectreport(self, report):
        if report.failed:
            self.recording.load_errors.append(self.test_of(report.nodeid)[0])

    def pytest_runtest_logreport(self, report):
        test = self.test_of(report.nodeid)
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            self.recording.tests.pop(test, None)
        elif report.failed:
            self.recording.note(test, "failed")
        elif is_subtest:
            pass
        elif report.skipped or hasattr(report, "wasxfail"):
            self.recording.note(test, "skipped")
        elif report.when == "call":
            self.recording.note(test, "passed")

    def pytest_keyboard_interrupt(self, excinfo):
        # pytest raises Interrupted itself, after errors in collection or enough failures.
        self.was_stopped = excinfo.type.__name__ != "Interrupted"

    def pytest_internalerror(self):
        self.was_stopped = True

    def pytest_sessionfinish(self, session):
        ran_all = len(self.recording.tests) >= session.testscollected
        self.recording.is_whole = not self.was_stopped and (
            ran_all or self.recording.has_failures() or self.ran_each_once(session)
        )

    def ran_each_once(self, session):
        """Says whether fewer results than tests are due only to tests that were given twice."""
        tests = {self.test_of(item.nodeid) for item in getattr(session, "items", [])}
        return bool(tests) and tests <= self.recording.tests.keys()


def patch_pytest(module):
    wrap_session = module.wrap_session
    listings = ("collectonly", "showfixtures", "show_fixtures_per_test", "cacheshow", "setuponly")

    @functools.wraps(wrap_session)
    def recorded_session(config, *arguments, **options):
        only_lists = any(getattr(config.option, name, None) for name in listings)
        recording = None if only_lists else Recording.begin("pytest")
        if recording is None:
            return wrap_session(config, *arguments, **options)
        try:
            config.pluginmanager.register(PytestPlugin(recording, config), "perigee")
            return wrap_session(config, *arguments, **options)
        finally:
            recording.end()

    module.wrap_session = recorded_session


class UnittestListener:
    STATUSES = {
        "addSuccess": "passed",
        "addFailure": "failed",
        "addError": "failed",
        "addUnexpectedSuccess": "failed",
        "addSkip": "skipped",
        "addExpectedFailure": "skipped",
    }

    def __init__(self, recording, suite):
        self.recording = recording
        self.files = {}
        # The tests of each module and class, which share the fate of its set-up.
        self.members = {}
        self.list_members(suite)

    def list_members(self, suite):
        for test in getattr(suite, "subsuites", None) or getattr(suite, "_tests", None) or []:
            if hasattr(test, "_testMethodName"):
                kind = type(test)
                for scope in (kind.__module__, kind.__module__ + "." + kind.__qualname__):
                    self.members.setdefault(scope, []).append(self.test_of(test))
            else:
                self.list_members(test)

    def test_of(self, test):
        kind = type(test)
        name = getattr(test, "_testMethodName", None)
        if name is None or kind.__module__ in ("doctest", "unittest.case", "unittest.loader"):
            return None, test.id(), test.id().rpartition(".")[2]
        if kind.__module__ not in self.files:
            file = getattr(sys.modules.get(kind.__module__), "__file__", None)
            self.files[kind.__module__] = file and os.path.abspath(file)
        return self.files[kind.__module__], kind.__qualname__ + "::" + name, name

    def listen_to(self, result):
        for method in (*self.STATUSES, "addSubTest"):
            if hasattr(result, method):
                setattr(result, method, self.listening(method, getattr(result, method)))
        return result

    def listening(self, method, original):
        def listen(test, *arguments, **options):
            if method != "addSubTest":
                self.note(test, self.STATUSES[method])
            elif (arguments[1] if len(arguments) > 1 else options.get("err")) is not None:
                self.note(test, "failed")
            return original(test, *arguments, **options)

        return listen

    def note(self, test, status):
        kind = type(test).__name__
        if kind == "_FailedTest":
            self.recording.load_errors.append(test._testMethodName)
        elif kind == "_ErrorHolder":
            scope = test.id().partition("(")[2].rstrip(")")
            for member in self.members.get(scope, []):
                self.recording.note(member, status)
            if scope not in self.members and status == "failed":
                self.recording.load_errors.append(scope or test.id())
        elif kind == "_SubTest":
            self.recording.note(self.test_of(test.test_case), status)
        elif kind != "ModuleSkipped":
            self.recording.note(self.test_of(test), status)


def patch_unittest(module):
    run = module.TextTestRunner.run

    @functools.wraps(run)
    def recorded_run(runner, test):
        recording = Recording.begin("unittest")
        if recording is None:
            return run(runner, test)
        make_result = runner._makeResult
        try:
            listener = UnittestListener(recording, test)
            runner._makeResult = lambda: listener.listen_to(make_result())
            result = run(runner, test)
            recording.is_whole = recording.has_failures() or not getattr(result, "shouldStop", 0)
            return result
        finally:
            vars(runner).pop("_makeResult", None)
            recording.end()

    module.TextTestRunner.run = recorded_run


def patch_tox(module):
    """Lets the hook through tox, which gives its commands only the variables that it knows."""
    chosen_variables = module.ToxEnv.environment_variables.fget

    def with_hook(environment):
        variables = chosen_variables(environment)
        if VARIABLE in os.environ:
            variables[VARIABLE] = os.environ[VARIABLE]
            paths = variables.get("PYTHONPATH")
            if FOLDER not in (paths or "").split(os.pathsep):
                variables["PYTHONPATH"] = FOLDER + os.pathsep + paths if paths else FOLDER
        return variables

    module.ToxEnv.environment_variables = property(with_hook)


def patch(module):
    patches = {"_pytest": patch_pytest, "unittest": patch_unittest, "tox": patch_tox}
    patches[module.__name__.partition(".")[0]](module)
