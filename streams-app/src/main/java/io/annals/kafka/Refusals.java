package io.annals.kafka;

import io.annals.base.Problem;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.SslAuthenticationException;

/** Adds the remedy to a cluster's refusals. */
public final class Refusals {
    private Refusals() {}

    /** The failure as a problem, with a remedy if the cluster refused TLS, the login, an operation or this copy's name. */
    public static Problem explain(String context, Throwable failure) {
        Problem problem = Problem.of(context, failure);
        if (ExceptionUtils.indexOfType(failure, Problem.class) >= 0) {
            return problem;
        }
        if (ExceptionUtils.indexOfType(failure, SslAuthenticationException.class) >= 0) {
            return remedied(
                    problem, "TLS failed: check ssl.truststore.location, and any ssl.keystore settings, under kafka");
        }
        if (ExceptionUtils.indexOfType(failure, AuthenticationException.class) >= 0) {
            return remedied(
                    problem, "Check sasl.mechanism, and the user and password in sasl.jaas.config, under kafka");
        }
        if (Rejoins.isThrownOut(failure)) {
            return remedied(
                    problem,
                    "Another copy of annals run has this one's name. Give each its own group.instance.id, and a data_dir that is no copy of another's");
        }
        return ExceptionUtils.indexOfType(failure, AuthorizationException.class) >= 0
                ? remedied(problem, "annals topics lists the ACLs that it needs")
                : problem;
    }

    private static Problem remedied(Problem problem, String remedy) {
        return Problem.stop(problem.message().replaceFirst("\\.$", "") + ". " + remedy);
    }
}
