"""Runs the command, and installs its packages into empty consumer projects outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from xml.sax.saxutils import escape, quoteattr

import pytest

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>consumer</groupId><artifactId>consumer</artifactId><version>1</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <!-- This takes the place of Maven Central, for all but Maven's own plug-ins. -->
  <repositories><repository>
    <id>central</id><url>{url}</url><releases><checksumPolicy>fail</checksumPolicy></releases>
  </repository></repositories>
  <dependencies>{dependencies}</dependencies>
</project>
"""

CSPROJ = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <Nullable>enable</Nullable>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
    <NuGetAudit>false</NuGetAudit>
    <UseAppHost>false</UseAppHost>
  </PropertyGroup>
  <ItemGroup>{references}</ItemGroup>
</Project>
"""


def _run(*command, status=0, **options):
    done = subprocess.run(
        [str(each) for each in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.fixture(scope="session")
def run():
    """Gives a program's output, and checks its status."""
    return _run


@pytest.fixture(scope="session")
def ferrule(pytestconfig):
    """Runs the command in a process of its own."""
    cache = os.environ.get("FERRULE_CACHE") or str(pytestconfig.cache.mkdir("ferrule"))

    def call(*arguments, env=None, python=sys.executable, **options):
        env = {**os.environ, "FERRULE_CACHE": cache, **(env or {})}
        return _run(python, "-m", "ferrule_generator", *arguments, env=env, **options)

    return call


@pytest.fixture
def consumer(tmp_path, pytestconfig):
    """Builds and runs programs. Each runs with no environment at all, and so no compiler."""
    folder = tmp_path / "mö del" / "模型"
    folder.mkdir(parents=True)
    return Consumer(folder, pytestconfig.cache.mkdir("maven"))


class Consumer:
    def __init__(self, folder, maven_repository):
        self.folder = folder
        self.maven_repository = maven_repository

    def python(self, dist, packages, program):
        venv.create(self.folder / "venv", symlinks=True)
        python = self.folder / "venv/bin/python"
        pip = [sys.executable, "-m", "pip", "--python", python, "--isolated", "install"]
        _run(*pip, "--no-index", "--no-compile", "--find-links", dist / "python", *packages)
        return _run(python, "-c", program, cwd=self.folder, env={}).strip()

    def java(self, dist, packages, statements, runtime="dev.ferrule"):
        # Maven's plug-ins stay between runs. Our own artifacts must come from `dist` each time.
        groups = ["dev/ferrule", *(each.split(":")[0].replace(".", "/") for each in packages)]
        for group in groups:
            shutil.rmtree(self.maven_repository / group, ignore_errors=True)
        template = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
        dependencies = "".join(
            f"<dependency>{template.format(*each.split(':'))}</dependency>" for each in packages
        )
        url = escape((dist / "maven").as_uri())
        (self.folder / "pom.xml").write_text(POM.format(url=url, dependencies=dependencies))
        source = self.folder / "src/main/java/Main.java"
        source.parent.mkdir(parents=True)
        source.write_text(
            f"import {runtime}.*;\n"
            f"class Main {{ public static void main(String[] args) {{ {statements} }} }}\n"
        )
        _run(
            *("mvn", "-B", "-q", f"-Dmaven.repo.local={self.maven_repository}"),
            "org.apache.maven.plugins:maven-compiler-plugin:3.13.0:compile",
            cwd=self.folder,
            env={**os.environ, "LC_ALL": "C.UTF-8", "MAVEN_OPTS": "-XX:TieredStopAtLevel=1"},
        )
        jars = [jar for group in groups for jar in (self.maven_repository / group).rglob("*.jar")]
        class_path = os.pathsep.join(map(str, [*jars, "target/classes"]))
        # The JVM itself needs a UTF-8 locale to start in this folder.
        env = {"LC_ALL": "C.UTF-8"}
        java = [shutil.which("java"), "--enable-native-access=ALL-UNNAMED", "-cp", class_path]
        return _run(*java, "Main", cwd=self.folder, env=env).strip()

    def csharp(self, dist, packages, statements, runtime="Ferrule"):
        references = "".join(
            '<PackageReference Include="{}" Version="{}" />'.format(*each.split(":"))
            for each in packages
        )
        (self.folder / "Consumer.csproj").write_text(CSPROJ.format(references=references))
        (self.folder / "Program.cs").write_text(f"using System;\nusing {runtime};\n{statements}\n")
        (self.folder / "nuget.config").write_text(
            "<configuration><packageSources><clear />"
            f'<add key="dist" value={quoteattr(str(dist / "nuget"))} />'
            "</packageSources></configuration>"
        )
        restored = self.folder.parent / "packages"
        env = {**os.environ, "NUGET_PACKAGES": str(restored), "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}
        _run("dotnet", "build", "-o", "out", "--disable-build-servers", cwd=self.folder, env=env)
        shutil.rmtree(restored)
        return _run(shutil.which("dotnet"), self.folder / "out/Consumer.dll", env={}).strip()
