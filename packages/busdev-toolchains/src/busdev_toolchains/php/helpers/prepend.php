<?php
// PHP runs this before every script of a check. It adds options to PHPUnit's command line, and leaves no variable behind.
(static function () {
    $words = $_SERVER['argv'] ?? [''];
    $program = array_shift($words);
    $isOurs = realpath(getenv('BUS_DEV_REPORTING') ?: '/') === dirname(__DIR__);
    if (!$isOurs || !preg_match('~(^|/)phpunit(-[\d.]+)?(\.phar)?$~', $program)) {
        return;
    }
    if (preg_grep('/^(-h|--(help|version|list-.*|atleast-version.*|(generate|migrate)-configuration))$/', $words)) {
        return;
    }
    // No runner that the tests start will report.
    putenv('BUS_DEV_REPORTING');
    unset($_ENV['BUS_DEV_REPORTING'], $_SERVER['BUS_DEV_REPORTING']);

    $run = __DIR__ . '/runs/' . uniqid(getmypid() . '-');
    mkdir($run, 0777, true);
    if (strpos($program, 'vendor/') !== false) {
        touch("$run/vendored");
    }
    $option = static function ($name) use ($words) {
        foreach ($words as $place => $word) {
            if ($word === $name) {
                return $words[$place + 1] ?? null;
            }
            if (strpos($word, "$name=") === 0) {
                return substr($word, strlen($name) + 1);
            }
        }
        return null;
    };

    // No option undoes these settings.
    $named = $option('-c') ?? $option('--configuration') ?? '.';
    $files = array_filter([$named, "$named/phpunit.xml", "$named/phpunit.dist.xml", "$named/phpunit.xml.dist"], 'is_file');
    $settings = $files ? preg_replace('/<!--.*?-->/s', '', file_get_contents(reset($files))) : '';
    if (preg_match('/\bstopOn(Defect|Error|Failure)\s*=\s*.true/', $settings)) {
        touch("$run/stops");
    }

    // A known failure gives the same exit code, and must not hide these.
    foreach (['warning', 'skipped'] as $kind) {
        if (in_array("--fail-on-$kind", $words) || preg_match("/\\bfailOn$kind\\s*=\\s*.true/i", $settings)) {
            touch("$run/fails-on-$kind");
        }
    }

    $added = [];
    $log = $option('--log-junit');
    if ($log === null) {
        $added = ['--log-junit', "$run/junit.xml"];
    } else {
        $log = $log[0] === '/' ? $log : getcwd() . "/$log";
        // The log of an earlier run must not pass for this one's.
        is_file($log) && unlink($log);
        register_shutdown_function(static function () use ($log, $run) {
            is_file($log) && copy($log, "$run/junit.xml");
        });
    }
    if (is_file(__DIR__ . '/pattern') && $option('--filter') === null) {
        array_push($added, '--filter', file_get_contents(__DIR__ . '/pattern'));
    }
    $words = array_merge([$program], $added, preg_grep('/^--stop-on-/', $words, PREG_GREP_INVERT));
    $GLOBALS['argv'] = $_SERVER['argv'] = $words;
    $GLOBALS['argc'] = $_SERVER['argc'] = count($words);
})();

// Our setting has replaced the user's own.
(static function () {
    $files = array_map('trim', explode(',', php_ini_loaded_file() . ',' . php_ini_scanned_files()));
    $own = '';
    foreach (preg_grep('~(^|/bus-dev\.ini)$~', $files, PREG_GREP_INVERT) as $file) {
        $own = (@parse_ini_file($file) ?: [])['auto_prepend_file'] ?? $own;
    }
    if ($own !== '') {
        require_once $own;
    }
})();
